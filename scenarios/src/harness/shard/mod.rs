//! Splits a campaign into shards that any scheduler can run, and puts their results together again.

mod file;
mod merge;

pub use file::ShardFile;
pub use merge::{Merged, merge};

use crate::Seeds;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

const MAX_SHARDS: u64 = 1_000_000;

/// One of several parts of a campaign, written `K/N` with K counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: u64,
    count: u64,
}

impl Shard {
    /// Its consecutive share of `all`. Shares differ by at most one seed, and the longer ones come first.
    pub fn seeds(self, all: Seeds) -> Seeds {
        let start = |number: u64| number * (all.count / self.count) + number.min(all.count % self.count);
        let offset = start(self.number - 1);
        Seeds { first: all.first.saturating_add(offset), count: start(self.number) - offset }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers.ok_or("a shard is written K/N, such as 3/8")? {
            (_, count) if !(1..=MAX_SHARDS).contains(&count) => Err(format!("N must be from 1 to {MAX_SHARDS}")),
            (number, count) if !(1..=count).contains(&number) => {
                Err(format!("shards count from 1, so K must be from 1 to {count}"))
            }
            (number, count) => Ok(Self { number, count }),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_each_seed_once() {
        for (first, count) in [(0, 0), (0, 1), (5, 3), (7, 1000), (1, u64::MAX - 1), (u64::MAX - 10, 10)] {
            for shards in [1, 2, 7, 1001] {
                let mut next = first;
                for number in 1..=shards {
                    let share = Shard { number, count: shards }.seeds(Seeds { first, count });
                    assert_eq!(share.first, next);
                    assert!(share.count.abs_diff(count / shards) <= 1);
                    next += share.count;
                }
                assert_eq!(next, first + count);
            }
        }
    }
}
