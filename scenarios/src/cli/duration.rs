//! Durations in options.

use humantime::{Duration, DurationError};

/// Letter case does not matter, as in a scenario file, so `1M` is a minute and not a month.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    text.trim().to_lowercase().parse()
}
