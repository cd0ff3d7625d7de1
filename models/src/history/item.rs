//! The values that workloads write, and what became of each write.

use std::fmt;

/// A payload that is unique in its run, so that checkers can find it in what the ensemble committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item(pub u64);

impl Item {
    const MARK: &[u8] = b"item#";

    /// The bytes to hand to a recipe.
    pub fn payload(self) -> Vec<u8> {
        format!("item#{};", self.0).into_bytes()
    }

    /// Finds a payload in `data`, even if a recipe has wrapped it.
    pub fn find(data: &[u8]) -> Option<Self> {
        let start = data.windows(Self::MARK.len()).position(|window| window == Self::MARK)? + Self::MARK.len();
        let digits = data[start..].split(|&byte| byte == b';').next()?;
        str::from_utf8(digits).ok()?.parse().ok().map(Self)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "item {}", self.0)
    }
}

/// What a recipe reported about a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// It took effect.
    Done,
    /// It had no effect.
    Refused,
    /// It may or may not have taken effect.
    Unknown,
}

impl Outcome {
    /// What a client has learnt about whether `item` is `done`, such as "stored". The words follow its name.
    pub fn words(self, item: Item, done: &str) -> String {
        match self {
            Self::Done => format!("is told that {item} is {done}"),
            Self::Refused => format!("is told that {item} was not {done}"),
            Self::Unknown => format!("cannot tell whether {item} was {done}"),
        }
    }
}
