//! Results of zksim runs as text, JSON, HTML and JUnit.

mod comparison;
mod json;
#[cfg(feature = "junit")]
mod junit;
mod printable;
mod story;
mod summary;
mod text;
mod timeline;
mod verdict;

pub use comparison::conclusion::comparison_conclusion;
#[cfg(feature = "html")]
pub use comparison::page::comparison_html;
#[cfg(feature = "tables")]
pub use comparison::table::{comparison_csv, comparison_table};
pub use comparison::{Failover, LoadPoint, Measurement, Sample, Source, Swept, Turn, focus};
pub use json::JsonSummary;
#[cfg(feature = "junit")]
pub use junit::junit;
pub use printable::printable;
pub use story::story;
pub use summary::{Failure, Summary, TraceHash, Undecided};
pub use timeline::Timeline;
pub use verdict::{Expected, Verdict};
