//! Reads TOML as people type it.

use super::table::Mistake;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// The keys whose values are the user's own text, and stay as they are written.
const FREE_TEXT: [&str; 3] = ["name", "path", "data"];

/// The root table of `text`, with keys and words in one spelling.
pub(super) fn parse(text: &str) -> Result<Spanned<DeValue<'_>>, Mistake> {
    let root = DeTable::parse(text).map_err(|error| syntax_mistake(text, &error))?;
    let mut root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
    respell(&mut root)?;
    Ok(root)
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
        // The line is sound by itself, as one that repeats a key is.
        _ if DeTable::parse(line).is_ok() => String::new(),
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

/// The one spelling of a key.
pub(super) fn key(typed: &str) -> String {
    typed.trim().to_lowercase().replace(['-', ' '], "_")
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
                let name = self::key(key.get_ref());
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
