//! The types that a value in a scenario file can have, and what to say of one that does not fit.

use super::table::Mistake;
use crate::{FaultKind, Property, Rate, StepDown, harness::spelling::suggestion, search::Technique};
use serde::{Deserialize, de::Error as _};
use serde_value::{DeserializerError, Value};
use std::time::Duration;
use toml::{
    Spanned,
    de::{DeValue, ValueDeserializer},
};
use zksim_sim::{ClientPick, Direction, Moment, Placement, ServerPick, WriteKind};

pub(super) trait Setting: Sized {
    /// The words that follow "expected".
    const EXPECTED: &str;

    fn from_value(value: Value) -> Result<Self, DeserializerError>;
}

macro_rules! settings {
    ($($($type:ty),+ => $expected:literal;)+) => {$($(
        impl Setting for $type {
            const EXPECTED: &str = $expected;

            fn from_value(value: Value) -> Result<Self, DeserializerError> {
                value.deserialize_into()
            }
        }
    )+)+};
}

settings! {
    usize, u64 => "a whole number, 0 or more";
    u32 => "a whole number from 0 to 4294967295";
    i32 => "a whole number up to 2147483647";
    Rate => "a number of arrivals a second, from 0.001 to 1000000";
    bool => "true or false";
    String, Property, FaultKind, Technique, Direction, Moment, Placement, WriteKind => "a string, in quotes";
    ClientPick => "\"subject\", \"holder\" or a client's number";
    ServerPick => "\"leader\", \"follower\", \"host\", \"all\" or a server's number";
    StepDown => "\"session-timeout\", or a duration such as \"250ms\" or \"5s\"";
}

impl Setting for Duration {
    const EXPECTED: &str = "a duration; write a number and its unit in quotes, such as \"250ms\" or \"5s\"";

    fn from_value(value: Value) -> Result<Self, DeserializerError> {
        humantime_serde::deserialize(value)
    }
}

/// A value from which deserialising gives errors as data, where TOML's own are only text.
pub(super) fn untyped(value: &Spanned<DeValue>) -> Result<Value, DeserializerError> {
    Value::deserialize(ValueDeserializer::from(value.clone()))
        .map_err(|error| DeserializerError::custom(error.message()))
}

pub(super) fn read<T: Setting>(key: &str, value: &Spanned<DeValue>) -> Result<T, Mistake> {
    untyped(value).and_then(T::from_value).map_err(|error| {
        let fits_unquoted =
            |text: &str| DeValue::parse(text).is_ok_and(|bare| untyped(&bare).and_then(T::from_value).is_ok());
        let problem = match (error, value.get_ref()) {
            (DeserializerError::UnknownVariant(word, known), DeValue::String(_)) => unknown_word(key, &word, known),
            (_, DeValue::String(text)) if fits_unquoted(text) => {
                format!("`{key}`: expected {}; leave out the quotes", T::EXPECTED)
            }
            _ => format!("`{key}`: expected {}", T::EXPECTED),
        };
        Mistake { offset: value.span().start, problem }
    })
}

pub(super) fn unknown_word(key: &str, word: &str, known: &[&str]) -> String {
    format!(
        "`{key}`: unknown value `{word}`, expected one of {}{}",
        known.join(", "),
        suggestion(word, known).unwrap_or_default()
    )
}
