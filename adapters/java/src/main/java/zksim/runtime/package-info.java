/**
 * Threads, clocks, randomness and sockets for the code under test.
 *
 * <p>The JDK's own classes call this package, so the agent defines it in the boot class loader, and it uses nothing
 * but {@code java.base}. Only one simulated thread runs at a time, and so its state needs no locks.
 */
package zksim.runtime;
