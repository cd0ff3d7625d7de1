/** The adapter's end of the protocol in {@code docs/adapters.md}. It is no part of the API. */
package zksim.adapter;
