use ecow::EcoString;
use std::{
    borrow::Borrow,
    fmt::{self, Write},
    ops::Deref,
};

/// A node's path, cheap to clone. It may be illegal, since a server must answer those too; see [`validate_path`].
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodePath(EcoString);

impl NodePath {
    /// All before the last `/`. The root is its own parent.
    pub fn parent(&self) -> &str {
        match self.bytes().rposition(|byte| byte == b'/') {
            Some(0) | None => "/",
            Some(slash) => &self[..slash],
        }
    }

    /// All after the last `/`.
    pub fn name(&self) -> &str {
        self.rsplit('/').next().unwrap_or_default()
    }

    /// The path of the child called `name`.
    pub fn child(&self, name: &str) -> Self {
        let mut path = EcoString::with_capacity(self.len() + 1 + name.len());
        path.push_str(self.trim_end_matches('/'));
        path.push('/');
        path.push_str(name);
        Self(path)
    }

    /// This path with a sequential node's counter appended.
    pub fn numbered(&self, counter: i32) -> Self {
        let mut path = EcoString::with_capacity(self.len() + 11);
        path.push_str(self);
        write!(path, "{counter:010}").expect("a string takes any text");
        Self(path)
    }

    /// The paths above this one, from its parent up to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        self.rmatch_indices('/').map(|(slash, _)| &self[..slash.max(1)]).filter(|ancestor| ancestor.len() < self.len())
    }

    /// Whether this is `ancestor` or lies below it.
    pub fn is_within(&self, ancestor: &str) -> bool {
        self.strip_prefix(ancestor.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl From<&str> for NodePath {
    #[inline]
    fn from(path: &str) -> Self {
        Self(path.into())
    }
}

impl From<String> for NodePath {
    fn from(path: String) -> Self {
        Self(path.into())
    }
}

impl Deref for NodePath {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for NodePath {
    #[inline]
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for NodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for NodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Why a path is illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it means")]
pub enum PathError {
    #[error("a path must start with `/`")]
    NotAbsolute,
    #[error("a path must not end with `/` or contain `//`")]
    EmptySegment,
    #[error("a path must not contain a `.` or `..` segment")]
    RelativeSegment,
    #[error("a path must not contain the character {0:?}")]
    IllegalCharacter(char),
}

/// Checks a path by ZooKeeper's rules.
pub fn validate_path(path: &str) -> Result<(), PathError> {
    let rest = path.strip_prefix('/').ok_or(PathError::NotAbsolute)?;
    if rest.is_empty() {
        return Ok(());
    }
    // Nearly every path is plain, and a pass without branches shows that quickly.
    let bytes = path.as_bytes();
    let is_odd =
        |(before, byte): (&u8, &u8)| !(0x20..0x7f).contains(byte) | (*before == b'/') & matches!(byte, b'/' | b'.');
    if !bytes.iter().zip(&bytes[1..]).fold(path.ends_with('/'), |found, pair| found | is_odd(pair)) {
        return Ok(());
    }
    for segment in rest.split('/') {
        match segment {
            "" => return Err(PathError::EmptySegment),
            "." | ".." => return Err(PathError::RelativeSegment),
            _ => {}
        }
    }
    // Java sees a character above U+FFFF as two surrogates, which are illegal too.
    let illegal = |c: &char| matches!(u32::from(*c), 0..=0x1f | 0x7f..=0x9f | 0xd800..=0xf8ff | 0xfff0..);
    rest.chars().find(illegal).map_or(Ok(()), |c| Err(PathError::IllegalCharacter(c)))
}

/// The counter at the end of a sequential node's name, if it has one.
///
/// Past the 32-bit limit ZooKeeper can append `-2147483648`, `-2147483647` and so on. This reads the digits
/// alone, so those are not in order; a recipe must not put nodes at or past `i32::MAX` in line.
pub fn sequence_number(name: &str) -> Option<u64> {
    let digits = name.get(name.len().checked_sub(10)?..)?;
    digits.bytes().try_fold(0, |number, byte| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_follow_zookeepers_rules() {
        for legal in ["/", "/a", "/a/b.c", "/a/...", "/é", "/a b"] {
            assert_eq!(validate_path(legal), Ok(()), "{legal}");
        }
        for illegal in ["", "a", "/a/", "//", "/a//b", "/.", "/a/../b", "/a\0", "/\u{85}", "/\u{e000}", "/🙂"] {
            assert!(validate_path(illegal).is_err(), "{illegal}");
        }
    }

    #[test]
    fn paths_split_and_join() {
        let path = NodePath::from("/").child("a").child("b");
        assert_eq!((&*path, path.parent(), path.name()), ("/a/b", "/a", "b"));
        assert!(path.is_within("/") && path.is_within("/a") && path.is_within("/a/b"));
        assert!(!NodePath::from("/ab").is_within("/a"));
    }

    #[test]
    fn a_sequence_number_is_the_last_ten_digits() {
        assert_eq!(sequence_number("lock-0000000042"), Some(42));
        assert_eq!(sequence_number("lock-42"), None);
        assert_eq!(sequence_number("ééééé0"), None);
    }
}
