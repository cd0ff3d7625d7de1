//! zksim as its users meet it.

mod checkers;
#[cfg(feature = "cli")]
mod command;
mod compare;
mod families;
mod harness;
#[cfg(feature = "html")]
mod pictures;
mod pitfalls;
mod recipes;
mod systematic;
