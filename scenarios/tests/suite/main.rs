//! zksim as its users meet it.

mod checkers;
#[cfg(feature = "cli")]
mod command;
mod compare;
mod families;
mod harness;
mod recipes;
#[cfg(feature = "html")]
mod pictures;
