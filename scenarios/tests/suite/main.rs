//! zksim as its users meet it.

mod checkers;
#[cfg(feature = "cli")]
mod command;
mod compare;
mod doubles;
mod evidence;
mod excuses;
mod families;
mod harness;
mod layout;
mod leaks;
mod own_client;
#[cfg(feature = "html")]
mod pictures;
mod pitfalls;
mod protocols;
mod recipes;
mod rest;
mod settings;
mod shrinking;
mod situations;
mod systematic;
