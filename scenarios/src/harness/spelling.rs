//! Guesses what a misspelt word was meant to be.

/// How alike two words must be, from 0 to 1, for one to be offered in place of the other.
const LEAST_LIKENESS: f64 = 0.7;

/// `"; did you mean …?"` with the known word that is most like `word`, if any is like it.
pub(crate) fn suggestion(word: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let word: String = word.trim().to_lowercase().chars().take(100).collect();
    let likeness = |known: &str| {
        // `fair` for `lock/fair`, and `timeout` for `session_timeout`.
        let is_last_part = known.rsplit(['/', '_', '-']).next() == Some(&word);
        strsim::jaro(&word, known).max(if is_last_part { 0.9 } else { 0.0 })
    };
    let scored = known.into_iter().map(|known| (likeness(known.as_ref()), known));
    let (score, nearest) = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (score >= LEAST_LIKENESS).then(|| format!("; did you mean `{}`?", nearest.as_ref()))
}
