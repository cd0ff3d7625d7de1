//! Writes reports to paths that the user names, and replaces nothing else.

use super::{draft, io_error};
use crate::Error;
use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

/// How much of a file shows whether zksim wrote it.
const HEAD_BYTES: u64 = 64 << 10;

/// A kind of file that zksim writes to a path of the user's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// A timeline, or the charts of a comparison.
    Html,
    /// JUnit XML.
    Junit,
}

impl Output {
    /// Checks that writing to `path` would replace nothing but an empty file or earlier output of this kind.
    pub fn check(self, path: &Path) -> Result<(), Error> {
        if !fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() > 0) || Stream::at(path).is_some() {
            return Ok(());
        }
        let (opening, mark, what) = match self {
            Self::Html => ("<!DOCTYPE html>", " · zksim</title>", "a page"),
            Self::Junit => ("<?xml", "<testsuites name=\"zksim\"", "a JUnit report"),
        };
        let mut head = Vec::new();
        File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).map_err(io_error(path))?;
        if head.starts_with(opening.as_bytes()) && String::from_utf8_lossy(&head).contains(mark) {
            return Ok(());
        }
        let problem = format!("it is not {what} that zksim wrote, so it is left as it is; name another file");
        Err(Error::BadFile { path: path.into(), problem })
    }

    /// Writes `text` to `path` whole or not at all, if [`Output::check`] allows. Missing folders are made.
    pub fn write(self, path: &Path, text: &str) -> Result<(), Error> {
        self.check(path)?;
        let write = || match Stream::at(path) {
            Some(Stream::Stdout) => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
            Some(Stream::Stderr) => io::stderr().write_all(text.as_bytes()),
            Some(Stream::Other) => File::options().append(true).open(path)?.write_all(text.as_bytes()),
            None => {
                let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
                draft(target.parent().unwrap_or(&target), text)?.persist(&target)?;
                Ok(())
            }
        };
        write().map_err(io_error(path))
    }
}

/// Something that takes text after what it has had, and must stay what it is.
enum Stream {
    Stdout,
    Stderr,
    /// A device, a pipe, or a file that the shell has opened.
    Other,
}

impl Stream {
    fn at(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        {
            use rustix::fs::{Stat, fstat, stat};
            let id = |stat: rustix::io::Result<Stat>| stat.ok().map(|stat| (stat.st_dev, stat.st_ino));
            match id(stat(path))? {
                file if Some(file) == id(fstat(io::stdout())) => return Some(Self::Stdout),
                file if Some(file) == id(fstat(io::stderr())) => return Some(Self::Stderr),
                _ => {}
            }
        }
        let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
        (is_descriptor || !fs::metadata(path).ok()?.is_file()).then_some(Self::Other)
    }
}
