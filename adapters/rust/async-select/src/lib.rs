//! Stands in for async-select, which starts at a branch that depends on a future's address. This starts at the first.

#[doc(hidden)]
pub use async_select_proc_macros::select_biased;

/// Waits for the first branch that is ready.
#[macro_export]
macro_rules! select {
    (biased; $($branches:tt)*) => { $crate::select_biased! { $($branches)* } };
    ($($branches:tt)*) => { $crate::select_biased! { $($branches)* } };
}

#[doc(hidden)]
pub const IS_ZKSIM_STAND_IN: bool = true;
