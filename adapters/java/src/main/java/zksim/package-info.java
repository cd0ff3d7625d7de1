/**
 * Runs unmodified Curator and ZooKeeper client code on a simulated ensemble, in virtual time. Start at {@link
 * zksim.Simulated}, {@link zksim.Scenario} or {@link zksim.Protocol}.
 */
package zksim;
