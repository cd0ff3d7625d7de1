//! What a test's own checks take.

use std::fmt::{Debug, Display};

/// What `always` and `eventually` check: a `bool`, a `(bool, values)` whose values a failure shows, [`equal`], or a
/// `Result` of one of those, where an error fails the check.
pub trait Condition {
    /// What was found, if the condition does not hold. The words follow "client 1 found".
    fn failure(self) -> Option<String>;
}

impl Condition for bool {
    #[inline]
    fn failure(self) -> Option<String> {
        (!self).then(|| "that it does not hold".into())
    }
}

impl<T: Debug> Condition for (bool, T) {
    fn failure(self) -> Option<String> {
        (!self.0).then(|| format!("{:?}", self.1))
    }
}

impl<C: Condition, E: Display> Condition for Result<C, E> {
    fn failure(self) -> Option<String> {
        self.map_or_else(|error| Some(format!("an error: {error}")), C::failure)
    }
}

struct Equal<A, B>(A, B);

impl<A: PartialEq<B> + Debug, B: Debug> Condition for Equal<A, B> {
    fn failure(self) -> Option<String> {
        let Self(found, expected) = self;
        (found != expected).then(|| format!("{found:?}, and expected {expected:?}"))
    }
}

/// The condition that two values are equal. A failure shows both.
pub fn equal<A: PartialEq<B> + Debug, B: Debug>(found: A, expected: B) -> impl Condition {
    Equal(found, expected)
}
