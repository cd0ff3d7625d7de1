//! Scenarios by name.

use super::spelling::suggestion;
use crate::pitfalls::Pitfall;
use crate::{Error, Property, Scenario};

/// The scenarios that a program offers. The commands, scenario files and saved failures find code by its name here.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    entries: Vec<Entry>,
}

/// One scenario of a catalogue.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its name. Those that begin with the same `family/` can be run together.
    pub name: &'static str,
    /// What it tests, in one line.
    pub about: &'static str,
    /// The property that it breaks on purpose, or `None` if it should pass.
    pub expect: Option<Property>,
    /// The known bug that it has, if any.
    pub pitfall: Option<&'static Pitfall>,
    scenario: Scenario,
}

impl Entry {
    /// The scenario.
    pub fn scenario(&self) -> Scenario {
        Scenario { recipe: Some(self.name.into()), ..self.scenario.clone().named(self.name) }
    }
}

impl Catalogue {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a scenario that should pass.
    ///
    /// # Panics
    ///
    /// If the name is taken.
    #[track_caller]
    pub fn with(self, name: &'static str, about: &'static str, scenario: Scenario) -> Self {
        self.with_expectation(name, about, None, scenario)
    }

    /// As [`Catalogue::with`], for a scenario that may be known to break a property.
    #[track_caller]
    pub fn with_expectation(
        mut self,
        name: &'static str,
        about: &'static str,
        expect: Option<Property>,
        scenario: Scenario,
    ) -> Self {
        self.add(Entry { name, about, expect, pitfall: None, scenario });
        self
    }

    /// Adds known bugs. They are listed after the scenarios that should pass.
    pub fn with_pitfalls(mut self, pitfalls: impl IntoIterator<Item = &'static Pitfall>) -> Self {
        for pitfall in pitfalls {
            let (name, about, expect) = (pitfall.name, pitfall.about, Some(pitfall.property()));
            self.add(Entry { name, about, expect, pitfall: Some(pitfall), scenario: pitfall.flawed() });
        }
        self
    }

    #[track_caller]
    fn add(&mut self, entry: Entry) {
        assert!(self.named(entry.name).is_none(), "two scenarios are called {:?}", entry.name);
        let place = self.entries.partition_point(|other| other.expect.is_none() || entry.expect.is_some());
        self.entries.insert(place, entry);
    }

    /// Changes each scenario.
    pub fn map(self, change: impl Fn(Scenario) -> Scenario) -> Self {
        let entries = self.entries.into_iter().map(|entry| Entry { scenario: change(entry.scenario), ..entry });
        Self { entries: entries.collect() }
    }

    /// All of its scenarios.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn named(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| plain(entry.name).eq(plain(name)))
    }

    /// The scenario with this name.
    pub fn find(&self, name: &str) -> Result<Entry, Error> {
        self.named(name).cloned().ok_or_else(|| {
            let names =
                self.entries.iter().flat_map(|entry| [entry.name].into_iter().chain(entry.name.split('/').next()));
            // A family is no use where one scenario is wanted, and that is the only place where its own name is refused.
            let guess = suggestion(name, names.filter(|known| plain(known).ne(plain(name))));
            Error::UnknownScenario { name: name.into(), guess }
        })
    }

    /// The scenario with this name, or all of a family, which is written `name`, `name/` or `name/*`.
    pub fn select(&self, name: &str) -> Result<Vec<Entry>, Error> {
        if let Some(entry) = self.named(name) {
            return Ok(vec![entry.clone()]);
        }
        let family: String = plain(name.trim().trim_end_matches("/*").trim_end_matches('/')).chain(['/']).collect();
        let is_member = |entry: &&Entry| plain(entry.name).collect::<String>().starts_with(&family);
        let members: Vec<_> = self.entries.iter().filter(is_member).cloned().collect();
        if members.is_empty() { Ok(vec![self.find(name)?]) } else { Ok(members) }
    }
}

/// Joins catalogues.
impl FromIterator<Self> for Catalogue {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::new();
        parts.into_iter().flat_map(|part| part.entries).for_each(|entry| all.add(entry));
        all
    }
}

/// A name as it is compared: letter case and the kind of gap between words make no difference.
pub(super) fn plain(name: &str) -> impl Iterator<Item = char> {
    name.trim().chars().flat_map(char::to_lowercase).map(|c| if matches!(c, '_' | ' ') { '-' } else { c })
}
