//! Joins the results of shards into the result of the campaign.

use super::file::EXTENSION;
use super::{Shard, ShardFile};
use crate::harness::files::io_error;
use crate::{Error, Findings};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

/// How many missing shards an error names.
const MAX_NAMED: usize = 20;

/// What the unsplit campaign would have found in one scenario.
#[derive(Clone, Debug)]
pub struct Merged {
    /// The result.
    pub findings: Findings,
    /// The folder of the last shard that counts, which is the one that failed if any did.
    pub folder: PathBuf,
}

/// Merges the shard files in `folders`, which must be all the shards of one campaign, once each.
pub fn merge(folders: &[PathBuf]) -> Result<Vec<Merged>, Error> {
    let mut merged: Vec<Merged> = Vec::new();
    for (path, file) in complete_set(folders)?.into_values() {
        let folder = path.parent().unwrap_or(&path);
        for (position, part) in file.parts.into_iter().enumerate() {
            match merged.get_mut(position) {
                None => {
                    let findings = Findings { summary: part.summary, saved: part.saved };
                    merged.push(Merged { findings, folder: folder.into() });
                }
                Some(so_far) if so_far.findings.saved.is_some() => {}
                Some(so_far) => {
                    so_far.findings.summary.append(part.summary);
                    (so_far.findings.saved, so_far.folder) = (part.saved, folder.into());
                }
            }
        }
    }
    Ok(merged)
}

/// The shards by number.
fn complete_set(folders: &[PathBuf]) -> Result<BTreeMap<u64, (PathBuf, ShardFile)>, Error> {
    let mut shards: BTreeMap<u64, (PathBuf, ShardFile)> = BTreeMap::new();
    for folder in folders {
        for path in shard_files(folder)? {
            let file = ShardFile::load(&path)?;
            if let Some((other_path, other)) = shards.values().next()
                && let Some(difference) = other.difference(&file)
            {
                let (one, other) = (named(other, other_path), named(&file, &path));
                return Err(Error::Shards(format!(
                    "{one} and {other} are mismatched: they differ in the {difference}"
                )));
            }
            if let Some((other_path, other)) = shards.insert(file.shard.number, (path.clone(), file)) {
                return Err(Error::Shards(format!("{} is repeated in {}", named(&other, &other_path), path.display())));
            }
        }
    }
    let Some(count) = shards.values().next().map(|(_, file)| file.shard.count) else {
        let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
        let problem = format!("there is no finished shard (*.{EXTENSION}) in {}", folders.join(", "));
        return Err(Error::Shards(problem + "; `zksim run --shard K/N --out DIR` writes one"));
    };
    let missing = (1..=count).filter(|number| !shards.contains_key(number));
    let missing: Vec<_> = missing.take(MAX_NAMED).map(|number| Shard { number, count }.to_string()).collect();
    let subject = match count as usize - shards.len() {
        0 => return Ok(shards),
        1 => format!("shard {} is", missing[0]),
        2..=MAX_NAMED => format!("shards {} are", missing.join(", ")),
        all => format!("shards {} and {} more are", missing.join(", "), all - MAX_NAMED),
    };
    Err(Error::Shards(format!("{subject} missing; a shard that was interrupted leaves no result, so run it again")))
}

fn named(file: &ShardFile, path: &Path) -> String {
    format!("shard {} in {}", file.shard, path.display())
}

fn shard_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(io_error(folder))?;
    // An archive made on macOS puts a hidden `._` file beside each real one.
    let is_shard = |name: &str| name.ends_with(&format!(".{EXTENSION}")) && !name.starts_with('.');
    paths.retain(|path| path.file_name().is_some_and(|name| is_shard(&name.to_string_lossy())));
    paths.sort();
    Ok(paths)
}
