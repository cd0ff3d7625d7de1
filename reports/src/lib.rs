//! Results of zksim runs as text, JSON, HTML and JUnit.

mod story;
mod summary;
mod text;

pub use story::story;
pub use summary::{Conclusion, Failure, Summary, TraceHash, Undecided};
