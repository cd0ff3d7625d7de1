//! A TOML table that remembers where everything stood, so that each mistake gets its line and its likely fix.

use super::{
    setting::{self, Setting},
    syntax,
};
use crate::harness::spelling::suggestion;
use serde::de::DeserializeOwned;
use serde_value::DeserializerError;
use std::ops::Range;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// Something wrong in a file.
pub(super) struct Mistake {
    /// Where, in bytes.
    pub offset: usize,
    pub problem: String,
}

pub(super) struct Table<'a> {
    span: Range<usize>,
    entries: DeTable<'a>,
    /// The keys that have been asked for, which are the ones that it may have.
    known: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Mistake> {
        Self::of("", &syntax::parse(text)?)
    }

    fn of(key: &str, value: &Spanned<DeValue<'a>>) -> Result<Self, Mistake> {
        match value.get_ref() {
            DeValue::Table(entries) => Ok(Self { span: value.span(), entries: entries.clone(), known: Vec::new() }),
            _ => Err(Mistake { offset: value.span().start, problem: format!("`{key}` must be a table of settings") }),
        }
    }

    fn ask(&mut self, key: &str) -> Option<&Spanned<DeValue<'a>>> {
        self.known.push(key.into());
        self.entries.get(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    /// A mistake on the line of `key`, or on the table's first line if it has no such key.
    pub fn mistake(&self, key: &str, problem: impl ToString) -> Mistake {
        let span = self.entries.get_key_value(key).map_or(self.span.clone(), |(key, _)| key.span());
        Mistake { offset: span.start, problem: problem.to_string() }
    }

    /// The value of `key`, if it is there.
    pub fn get<T: Setting>(&mut self, key: &str) -> Result<Option<T>, Mistake> {
        self.ask(key).map(|value| setting::read(key, value)).transpose()
    }

    /// The items of the list under `key`, if it is there.
    pub fn list<T: Setting, L: FromIterator<T>>(&mut self, key: &str) -> Result<Option<L>, Mistake> {
        match self.ask(key).map(Spanned::get_ref) {
            None => Ok(None),
            Some(DeValue::Array(items)) => {
                items.iter().map(|item| setting::read(key, item)).collect::<Result<_, _>>().map(Some)
            }
            Some(_) => Err(self.mistake(key, format!("`{key}`: expected a list; put it in square brackets"))),
        }
    }

    /// Changes `setting` if the table has `key`.
    pub fn update<T: Setting>(&mut self, key: &str, setting: &mut impl From<T>) -> Result<(), Mistake> {
        self.get::<T>(key)?.into_iter().for_each(|value| *setting = value.into());
        Ok(())
    }

    /// Whether it may have this key, as far as has been asked.
    pub fn knows(&self, key: &str) -> bool {
        self.known.iter().any(|known| known == key)
    }

    /// The table under `key`, if it is there.
    pub fn table(&mut self, key: &str) -> Result<Option<Self>, Mistake> {
        self.ask(key).map(|value| Self::of(key, value)).transpose()
    }

    /// The `[[key]]` tables, if there is such a list.
    pub fn tables(&mut self, key: &str) -> Result<Option<Vec<Self>>, Mistake> {
        match self.ask(key).map(Spanned::get_ref) {
            None => Ok(None),
            Some(DeValue::Array(items)) if items.iter().all(|item| item.get_ref().is_table()) => {
                items.iter().map(|item| Self::of(key, item)).collect::<Result<_, _>>().map(Some)
            }
            Some(_) => Err(self.mistake(key, format!("`{key}` is a list of tables; start each with a line [[{key}]]"))),
        }
    }

    /// The whole table as one value, whose keys have been read one by one. `tag` is the key that names its variant.
    pub fn whole<T: DeserializeOwned>(&self, tag: &str) -> Result<T, Mistake> {
        let table = Spanned::new(self.span.clone(), DeValue::Table(self.entries.clone()));
        setting::untyped(&table).and_then(T::deserialize).map_err(|error| match error {
            DeserializerError::UnknownVariant(word, known) => {
                self.mistake(tag, setting::unknown_word(tag, &word, known))
            }
            DeserializerError::UnknownField(key, _) => {
                self.mistake(&key, format!("unknown key `{key}` for this `{tag}`"))
            }
            DeserializerError::MissingField(key) => self.mistake(key, format!("missing key `{key}`")),
            other => self.mistake("", other),
        })
    }

    /// Refuses the first key that is not known. `advice` may know where it belongs.
    pub fn refuse_unknown(&self, advice: impl Fn(&str) -> Option<&'static str>) -> Result<(), Mistake> {
        let mut keys = self.entries.keys().map(|key| key.get_ref().as_ref());
        let Some(key) = keys.find(|key| !self.knows(key)) else { return Ok(()) };
        let fix = advice(key).map(|advice| format!("; {advice}")).or_else(|| suggestion(key, &self.known));
        let fix = fix.unwrap_or_else(|| format!("; the keys here are {}", self.known.join(", ")));
        Err(self.mistake(key, format!("unknown key `{key}`{fix}")))
    }
}
