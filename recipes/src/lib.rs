//! ZooKeeper locks, queues, barriers, elections and caches, tested under simulated faults.
