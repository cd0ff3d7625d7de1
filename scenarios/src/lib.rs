//! A deterministic simulation testbed for ZooKeeper recipes.
