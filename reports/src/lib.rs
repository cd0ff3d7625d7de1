//! Results of zksim runs as text, JSON, HTML and JUnit.

mod json;
#[cfg(feature = "junit")]
mod junit;
mod story;
mod summary;
mod text;

pub use json::JsonSummary;
#[cfg(feature = "junit")]
pub use junit::junit;
pub use story::story;
pub use summary::{Conclusion, Failure, Summary, TraceHash, Undecided};
