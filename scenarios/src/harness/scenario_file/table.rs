//! A TOML table that remembers where everything stood, so that each mistake gets its line and its likely fix.

use crate::harness::spelling::suggestion;
use serde::{Serialize, de::DeserializeOwned};
use std::ops::Range;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

/// The keys whose values are the user's own text, and stay as they are written.
const FREE_TEXT: [&str; 3] = ["name", "path", "data"];

/// Something wrong in a file.
pub(super) struct Mistake {
    /// Where, in bytes.
    pub offset: usize,
    pub problem: String,
}

#[derive(Clone)]
pub(super) struct Table<'a> {
    span: Range<usize>,
    entries: DeTable<'a>,
    /// The keys that have been asked for, which are the ones that it may have.
    known: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Mistake> {
        let root = DeTable::parse(text).map_err(|error| syntax_mistake(text, &error))?;
        let mut root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        respell(&mut root)?;
        Self::of("", &root)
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
    pub fn get<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Mistake> {
        let Some(value) = self.ask(key).cloned() else { return Ok(None) };
        T::deserialize(ValueDeserializer::from(value)).map(Some).map_err(|error| self.explain(&error, Some(key)))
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

    /// The whole table as one value.
    pub fn whole<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        let value = Spanned::new(self.span.clone(), DeValue::Table(self.entries.clone()));
        T::deserialize(ValueDeserializer::from(value)).map_err(|error| self.explain(&error, None))
    }

    /// Changes each field of `settings` that the table has a key for. Every field of `T` must have a default.
    pub fn overlay<T: Serialize + DeserializeOwned>(&mut self, settings: &mut T) -> Result<(), Mistake> {
        let fields_of = |settings: &T| match serde_json::to_value(settings) {
            Ok(serde_json::Value::Object(fields)) => fields,
            _ => unreachable!("settings are a struct"),
        };
        let mut fields = fields_of(settings);
        self.known.extend(fields.keys().cloned());
        let mut given = self.clone();
        given.entries = given.entries.into_iter().filter(|(key, _)| fields.contains_key(&**key.get_ref())).collect();
        fields.extend(fields_of(&given.whole()?).into_iter().filter(|(key, _)| given.has(key)));
        *settings = serde_json::from_value(fields.into()).expect("each field came from such settings");
        Ok(())
    }

    /// Lets the table have these keys, though nobody asks for them.
    pub fn allow(&mut self, keys: &[&str]) {
        self.known.extend(keys.iter().map(ToString::to_string));
    }

    /// Refuses the first key that is not known. `advice` may know where it belongs.
    pub fn refuse_unknown(&self, advice: impl Fn(&str) -> Option<&'static str>) -> Result<(), Mistake> {
        let mut keys = self.entries.keys().map(|key| key.get_ref().as_ref());
        let Some(key) = keys.find(|key| !self.known.iter().any(|known| known == key)) else { return Ok(()) };
        let fix = advice(key).map(|advice| format!("; {advice}")).or_else(|| suggestion(key, &self.known));
        let fix = fix.unwrap_or_else(|| format!("; the keys here are {}", self.known.join(", ")));
        Err(self.mistake(key, format!("unknown key `{key}`{fix}")))
    }

    /// Gives one of serde's errors its key, its line and its fix.
    fn explain(&self, error: &toml::de::Error, key: Option<&str>) -> Mistake {
        let message = error.message();
        let quoted: Vec<_> = message.split(['`', '"']).skip(1).step_by(2).collect();
        let span = error.span().filter(|span| *span != self.span);
        // An error in a flattened struct comes without a place, but it quotes the key or the value.
        let is_culprit = |key: &str, value: &Spanned<DeValue>| match &span {
            Some(span) => value.span().contains(&span.start),
            None => quoted.first().is_some_and(|word| *word == key || is_written(value.get_ref(), word)),
        };
        let mut entries = self.entries.iter().map(|(key, value)| (key.get_ref().as_ref(), value));
        let key = key.or_else(|| entries.find(|(key, value)| is_culprit(key, value)).map(|(key, _)| key));
        let fix = match &quoted[..] {
            [word, known @ ..] if message.starts_with("unknown") => suggestion(word, known),
            _ => type_advice(message, key.and_then(|key| self.entries.get(key)).map(Spanned::get_ref)),
        };
        let about = key.filter(|key| !quoted.contains(key)).map(|key| format!("`{key}`: ")).unwrap_or_default();
        let problem = format!("{about}{}{}", in_plain_words(message), fix.unwrap_or_default());
        let mistake = self.mistake(key.unwrap_or_default(), problem);
        Mistake { offset: span.map_or(mistake.offset, |span| span.start), ..mistake }
    }
}

fn is_written(value: &DeValue, word: &str) -> bool {
    match value {
        DeValue::String(text) => text == word,
        DeValue::Integer(number) => number.as_str() == word,
        DeValue::Float(number) => number.as_str() == word,
        DeValue::Boolean(truth) => truth.to_string() == word,
        _ => false,
    }
}

fn in_plain_words(message: &str) -> String {
    let words = [
        ("unknown variant", "unknown value"),
        ("unknown field", "unknown key"),
        ("missing field", "missing key"),
        ("expected usize", "expected a whole number, 0 or more"),
        ("expected u64", "expected a whole number, 0 or more"),
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("expected i32", "expected a whole number up to 2147483647"),
        ("expected a boolean", "expected true or false"),
        ("expected a sequence", "expected a list"),
    ];
    words.iter().fold(message.into(), |message, (serde, plain)| message.replace(serde, plain))
}

fn type_advice(message: &str, value: Option<&DeValue>) -> Option<String> {
    let is_bare_value = |text: &str| text.parse::<i64>().is_ok() || text.parse::<bool>().is_ok();
    let advice = match value? {
        _ if message.ends_with("a duration") => "write a number and its unit in quotes, such as \"250ms\" or \"5s\"",
        _ if message.ends_with("a sequence") => "put it in square brackets",
        _ if message.ends_with("a string") => "put it in quotes",
        DeValue::String(text) if is_bare_value(text) => "leave out the quotes",
        _ => return None,
    };
    Some(format!("; {advice}"))
}

fn syntax_mistake(text: &str, error: &toml::de::Error) -> Mistake {
    let offset = error.span().map_or(0, |span| span.start);
    let start =
        text.as_bytes()[..offset.min(text.len())].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let value = line.split_once('=').map(|(_, value)| value.split('#').next().unwrap_or_default().trim());
    let fix = match value {
        _ if line.contains('\r') => "; save the file with LF or CRLF line ends".into(),
        _ if line.starts_with("```") => "; remove this line, which is Markdown".into(),
        _ if let Some(odd) = line.chars().find(|c| c.is_whitespace() && !c.is_ascii()) => {
            format!("; type a plain space in place of U+{:04X}", u32::from(odd))
        }
        _ if error.message().contains("duplicate") => String::new(),
        _ if line.contains(['“', '”', '‘', '’']) => "; use straight quotes (\")".into(),
        Some(value) if value.starts_with(char::is_alphanumeric) => match value.to_lowercase().parse::<bool>() {
            Ok(truth) => format!("; write {truth}"),
            Err(_) => format!("; words and durations go in quotes: \"{value:.40}\""),
        },
        None if line.contains(':') => "; write key = value".into(),
        _ => String::new(),
    };
    Mistake { offset, problem: format!("this is not TOML: {}{fix}", error.message()) }
}

/// Brings keys and words to one spelling, so that `Session-Timeout` and `" Leader_Crash"` mean what they seem to.
fn respell(value: &mut Spanned<DeValue>) -> Result<(), Mistake> {
    match value.get_mut() {
        DeValue::String(text) => {
            let word = text.trim().to_lowercase();
            let is_word = word.starts_with(char::is_alphabetic);
            *text = if is_word { word.replace(['_', ' '], "-") } else { word }.into();
        }
        DeValue::Array(items) => items.iter_mut().try_for_each(respell)?,
        DeValue::Table(entries) => {
            for (key, mut value) in std::mem::take(entries) {
                let name = key.get_ref().trim().to_lowercase().replace(['-', ' '], "_");
                if !FREE_TEXT.contains(&name.as_str()) {
                    respell(&mut value)?;
                }
                if entries.insert(Spanned::new(key.span(), name.clone().into()), value).is_some() {
                    return Err(Mistake { offset: key.span().start, problem: format!("`{name}` is given twice") });
                }
            }
        }
        _ => {}
    }
    Ok(())
}
