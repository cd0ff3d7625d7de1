//! Reads and writes the files that users keep.

mod output;

pub use output::Output;

use crate::Error;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// The largest file that is read. Real ones are a few kilobytes.
const MAX_BYTES: u64 = 4 << 20;
const MAX_STEM_CHARS: usize = 100;

pub(crate) fn io_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::Io { path: path.into(), cause }
}

/// The text of a file, in UTF-8 or in the encoding that its byte order mark names.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(io_error(path))?;
    let bad = |problem: &str| Err(Error::BadFile { path: path.into(), problem: problem.into() });
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if bytes.len() as u64 > MAX_BYTES => bad("it is larger than the limit of 4 MiB"),
        (_, _, true) => bad("it is not UTF-8 text; save it as UTF-8"),
        (text, _, false) => Ok(text.into_owned()),
    }
}

/// Reads a JSON file that should be `what`, in the format `version`.
pub(crate) fn read_versioned_json<T: DeserializeOwned>(path: &Path, what: &str, version: u32) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = read_text(path)?;
    let bad = |problem| Error::BadFile { path: path.into(), problem };
    let damaged = |error| bad(format!("it is not {what}: {error}"));
    match serde_json::from_str::<Versioned>(&text).map_err(damaged)?.version {
        found if found == version => serde_json::from_str(&text).map_err(damaged),
        found => Err(bad(format!("its format is version {found}, and this zksim reads version {version}"))),
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("these types have string keys only") + "\n"
}

/// Makes `folder` and checks that it takes files, so that a long run does not find out at its end.
pub fn prepare_folder(folder: &Path) -> Result<(), Error> {
    draft(folder, "").map(drop).map_err(io_error(folder))
}

/// Writes `text` whole or not at all, beside any file of that name with other contents.
pub(crate) fn write_new(folder: &Path, stem: &str, extension: &str, text: &str) -> Result<PathBuf, Error> {
    let stem: String = stem.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let stem = stem[stem.len().saturating_sub(MAX_STEM_CHARS)..].trim_start_matches('-');
    let write = || {
        let (mut path, mut copy) = (folder.join(format!("{stem}.{extension}")), 1);
        while !fs::read(&path).is_ok_and(|existing| existing == text.as_bytes()) {
            if path.symlink_metadata().is_ok() {
                copy += 1;
                path = folder.join(format!("{stem}-{copy}.{extension}"));
                continue;
            }
            match draft(folder, text)?.persist_noclobber(&path) {
                // Another process was quicker, perhaps with the same text.
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(failed) => return Err(failed.error),
                Ok(_) => break,
            }
        }
        Ok(path)
    };
    write().map_err(io_error(folder))
}

/// A hidden file in `folder` that has `text` on disk, and is deleted unless it is given a name.
fn draft(folder: &Path, text: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    // Unlike tempfile's own files, this one gets the user's usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
