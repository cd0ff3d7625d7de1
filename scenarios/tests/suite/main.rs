//! zksim as its users meet it.

mod checkers;
mod compare;
mod harness;
