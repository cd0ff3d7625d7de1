/** Runs zksim for a test, with the test's own JVM as its adapter. It is no part of the API. */
package zksim.junit;
