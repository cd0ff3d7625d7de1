//! The corners of the tree that the differential test cannot reach, or must leave out.

use crate::pass;
use zksim_models::{Client, CreateMode, CreateMode::PersistentSequential, Error, MAX_FRAME_BYTES};
use zksim_sim::{Preset, RunConfig};

#[test]
fn counters_stick_or_wrap_at_their_limit() {
    let mut config = RunConfig::new(1, 1);
    config.cluster.presets =
        vec![Preset { path: "/old".into(), sequence: i32::MAX, version: i32::MAX, ..Preset::default() }];
    pass(&config, async |actor| {
        let zk = actor.zk();
        let create = |prefix| zk.create(prefix, b"", PersistentSequential);
        assert_eq!(&*create("/old/a").await?.0, "/old/a2147483647");
        assert_eq!(create("/old/a").await, Err(Error::NodeExists));
        let pipelined = (create("/old/b"), create("/old/b"));
        assert_eq!((&*pipelined.0.await?.0, &*pipelined.1.await?.0), ("/old/b2147483647", "/old/b-2147483648"));
        assert_eq!(zk.set_data("/old", b"", Some(i32::MAX)).await?.version, i32::MIN);
        Ok(())
    });
}

#[test]
fn children_are_listed_neither_by_name_nor_by_age() {
    pass(&RunConfig::new(1, 1), async |actor| {
        for _ in 0..12 {
            actor.zk().create("/n-", b"", PersistentSequential).await?;
        }
        let mut names = actor.zk().list_children("/").await?;
        names.retain(|name| name != "zookeeper");
        assert!(!names.is_sorted() && !names.iter().rev().is_sorted(), "{names:?}");
        Ok(())
    });
}

#[test]
fn an_oversized_request_costs_the_connection_but_not_the_session() {
    pass(&RunConfig::new(1, 1), async |actor| {
        let zk = actor.zk();
        assert_eq!(zk.set_data("/", &vec![0; MAX_FRAME_BYTES], None).await, Err(Error::ConnectionLoss));
        zk.connected().await?;
        assert_eq!(zk.get_data("/").await?.1.version, 0);
        Ok(())
    });
}

#[test]
fn a_preset_can_wait_for_the_first_sequential_node() {
    let mut config = RunConfig::new(0, 1);
    config.cluster.presets = vec![Preset { path: "/a".into(), sequence: 500, on_first_use: true, ..Preset::default() }];
    pass(&config, async |actor| {
        let zk = actor.zk();
        let next = |prefix| zk.create(prefix, b"", CreateMode::PersistentSequential);
        for folder in ["/a", "/a/b", "/a/c"] {
            zk.create(folder, b"", CreateMode::Persistent).await?;
        }
        assert_eq!(&*next("/n").await?.0, "/n0000000001");
        let pipelined = [next("/a/b/n"), next("/a/b/n")];
        for (created, name) in pipelined.into_iter().zip(["n0000000500", "n0000000501"]) {
            assert_eq!(created.await?.0.name(), name);
        }
        assert_eq!(next("/a/b/n").await?.0.name(), "n0000000502");
        assert_eq!(next("/a/c/n").await?.0.name(), "n0000000000");
        Ok(())
    });
}
