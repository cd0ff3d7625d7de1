//! A family is one folder: nothing else knows it, and it uses only what any crate can.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Each source file below `folder` of the repository, without its comments and unit tests.
fn code_in(folder: impl AsRef<Path>) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)).unwrap();
    let read = |path: PathBuf| {
        if path.is_dir() {
            return code_in(path);
        }
        let text = fs::read_to_string(&path).unwrap();
        let lines =
            text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|line| !line.trim().starts_with("//"));
        vec![(path, lines.collect::<Vec<_>>().join("\n"))]
    };
    paths.flat_map(|entry| read(entry.unwrap().path())).collect()
}

#[track_caller]
fn assert_free_of(folder: &str, words: &[&str]) {
    let files = code_in(folder);
    assert!(!files.is_empty());
    for (path, code) in files {
        assert_eq!(words.iter().find(|word| code.contains(**word)), None, "in {}", path.display());
    }
}

#[test]
fn the_simulator_the_reports_and_the_harness_name_no_family() {
    let names = ["Lock", "Barrier", "Queue", "Candidate", "Registry", "Semaphore"];
    let words: Vec<_> = names
        .iter()
        .flat_map(|name| ["Note", "Recipe", "Kind", "Workload"].map(|part| format!("{name}{part}")))
        .collect();
    let words: Vec<_> =
        words.iter().map(String::as_str).chain(["families", "built_in", "\"lock/", "the lock", "recipes"]).collect();
    for folder in ["models/src", "sim/src", "reports/src", "scenarios/src/harness"] {
        assert_free_of(folder, &words);
    }
}

#[test]
fn the_families_use_only_public_paths() {
    assert_free_of("scenarios/src/families", &["harness", "zksim_"]);
}
