//! What tells one failure from another of the same property.

use crate::{history::Roles, sequence_number};
use serde::{Deserialize, Serialize};

/// The words that number a run's own things, which a smaller run of the same bug numbers differently.
const NUMBERED: [&str; 5] = ["client", "server", "item", "round", "token"];

/// What went wrong, without what varies between two runs of one bug. Shrinking and replay keep it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Identity(String);

impl Identity {
    /// For words whose numbers are counts and values: they are all left out.
    pub fn of_kind(words: &str) -> Self {
        Self::from_words(words, |_, word| without_numbers(word))
    }

    /// For a message of the user's own, in which a number may be all that tells two errors apart. Only the numbers of
    /// clients, servers, sessions, items and nodes are left out.
    pub fn of_message(message: &str, roles: &Roles) -> Self {
        Self::from_words(message, |before, word| {
            let is_role = roles.0.iter().any(|(role, _)| role.split(' ').next_back() == Some(before));
            let varies = is_role || NUMBERED.contains(&before) || word.contains(['/', '#']) || word.contains("0x");
            if varies { without_numbers(word) } else { word.into() }
        })
    }

    /// A panic is known by its place, and by its first line, since a helper may panic for several callers.
    pub fn of_panic(place: &str, message: &str) -> Self {
        Self(format!("{place}: {}", Self::of_kind(message.lines().next().unwrap_or_default()).0))
    }

    /// Whether this may be the same failure in edited code, where lines have moved.
    pub fn resembles(&self, other: &Self) -> bool {
        without_numbers(&self.0) == without_numbers(&other.0)
    }

    fn from_words(text: &str, generalise: impl Fn(&str, &str) -> String) -> Self {
        let text = without_random_ids(text);
        let words = text.split_whitespace();
        let pairs = [""].into_iter().chain(words.clone()).zip(words);
        Self(pairs.map(|(before, word)| generalise(before, word)).collect::<Vec<_>>().join(" "))
    }
}

/// Puts `#` for each UUID, and each other run of eight or more hexadecimal digits that has both numerals and letters.
fn without_random_ids(text: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let generalise = |piece: &str| {
        let id = piece.trim_end_matches(|c| !is_part(c));
        let digits = || id.chars().filter(|c| *c != '-');
        let is_random = digits().count() >= 8
            && digits().all(|c| c.is_ascii_hexdigit())
            && digits().any(|c| c.is_ascii_digit())
            && digits().any(|c| c.is_ascii_alphabetic());
        if is_random { format!("#{}", &piece[id.len()..]) } else { piece.into() }
    };
    text.split_inclusive(|c| !is_part(c)).map(generalise).collect()
}

/// Puts `#` for each run of letters and digits that has a digit, and for the whole name of a sequential node, whose
/// prefix is often random.
fn without_numbers(word: &str) -> String {
    let is_punctuation = |c: char| !c.is_alphanumeric();
    if let Some((parent, name)) = word.rsplit_once('/')
        && sequence_number(name.trim_end_matches(is_punctuation)).is_some()
    {
        return without_numbers(parent) + "/#";
    }
    let generalise = |part: &str| match part.contains(|c: char| c.is_ascii_digit()) {
        true => format!("#{}", part.trim_start_matches(char::is_alphanumeric)),
        false => part.into(),
    };
    word.split_inclusive(is_punctuation).map(generalise).collect()
}

#[cfg(test)]
mod tests {
    use super::{Identity, Roles};

    #[test]
    fn it_keeps_the_bug_and_drops_the_run() {
        let same = |make: fn(&str) -> Identity, one, other| make(one) == make(other);
        assert!(same(Identity::of_kind, "client 1 left /a/xy-0000000001, 3", "client 20 left /a/zz-0000000007, 4"));
        assert!(!same(Identity::of_kind, "client 1 left /a/xy-0000000001", "client 1 left /b/xy-0000000001"));
        let message = |text: &str| Identity::of_message(text, &Roles(vec![("data node".into(), 2)]));
        assert!(same(message, "data node 0 gave up", "data node 1 gave up"));
        assert!(same(message, "client 1: /job-1 of 0x1f", "client 2: /job-2 of 0x2a"));
        assert!(!same(message, "error 1", "error 2"));
        let (one, other) = ("(adaed941-f816-46fa-a62b-5bd8e9265248)", "(cafebabe-face-4e2c-beef-31fbb2b0f43b)");
        assert!(same(message, one, other) && same(Identity::of_kind, one, other));
        assert!(same(message, "Object@24431ec3 is gone", "Object@2ebb75b3 is gone"));
        assert!(!same(message, "error 80004005", "error 80004006"));
        let (before, moved) = (Identity::of_panic("a.rs:7:1", "no 1"), Identity::of_panic("a.rs:9:1", "no 2"));
        assert!(before != moved && before.resembles(&moved));
        assert!(!before.resembles(&Identity::of_panic("b.rs:7:1", "no 1")));
    }
}
