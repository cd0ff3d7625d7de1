//! Stands in for async-io, with the timers of a simulated process.

#[cfg(not(madsim))]
compile_error!(
    "zksim's stand-ins need a flag. Add these lines to .cargo/config.toml beside the manifest that has the patches, run \
     cargo there, and unset RUSTFLAGS:
[build]
rustflags = [\"--cfg\", \"madsim\", \"--cfg\", \"tokio_unstable\"]"
);

#[cfg(madsim)]
mod timer;
#[cfg(madsim)]
pub use timer::{Timer, current_process};

/// Nothing has this, so a crate that does real I/O is told why it does not compile.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "zksim's stand-in for async-io has no real I/O",
    note = "if this is in async-net, add to [patch.crates-io]: async-net = {{ path = \"zksim/adapters/rust/async-net\" }}"
)]
pub trait Simulated {}

#[doc(hidden)]
#[derive(Debug)]
pub struct Async<T: Simulated>(T);

#[doc(hidden)]
pub const IS_ZKSIM_STAND_IN: bool = true;
