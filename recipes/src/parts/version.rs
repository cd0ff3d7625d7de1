use zksim_models::Op;

/// The operations that set a node's data only if it is at `version`.
///
/// A version wraps round, and ZooKeeper reads -1 as "any". There, the version after the write is checked instead.
pub(crate) fn set_at_version(path: &str, data: &[u8], version: i32) -> Vec<Op> {
    match version {
        -1 => vec![Op::set_data(path, data, None), Op::check(path, Some(0))],
        _ => vec![Op::set_data(path, data, Some(version))],
    }
}
