/** Curator's own recipes, as scenarios: {@code zksim list --adapter "adapters/java/curator 5.9.0"}. */
package zksim.curator;
