/**
 * What a class implements to get a family's workload. Each default method is optional, and is called only if it is
 * overridden. A call may throw while the connection is down.
 */
package zksim.family;
