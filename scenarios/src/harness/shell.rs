//! Words for the commands that reports print.

use std::ffi::OsStr;
use zksim_reports::printable;

/// `word` as a shell must be given it, in characters that are safe to print.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let plain = word.to_str().filter(|text| printable(text) == *text && !text.contains('\n'));
    match plain.and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => quoted.into(),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}
