//! Writes generated code to its file, and keeps two schemas from sharing one.
//!
//! A file that is up to date is left untouched, which spares the crate a rebuild.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::Error;

/// The schema behind each file that this run of the build script has written. What an earlier run left
/// in the folder says nothing, since the schema may have been edited or moved.
static OWNERS: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

/// Writes `source` into `folder`, under the file stem of `schema`.
pub(crate) fn write(folder: &Path, schema: &Path, source: &str) -> Result<(), Error> {
    let mut name = schema.file_stem().unwrap_or_default().to_owned();
    name.push(".rs");
    let file = folder.join(&name);

    // Two paths may lead to one folder.
    let real_folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let mut owners = OWNERS.lock().unwrap_or_else(PoisonError::into_inner);
    let owner = owners.entry(real_folder.join(&name)).or_insert_with(|| schema.into());
    if std::fs::read(&file).is_ok_and(|old| old == source.as_bytes()) {
        return Ok(());
    }
    if owner.canonicalize().ok() != schema.canonicalize().ok() {
        return Err(Error::new(format!(
            "The models of {} would overwrite those of {}, since both go to {}. Rename one of the schemas.",
            schema.display(),
            owner.display(),
            name.display(),
        )));
    }
    std::fs::write(&file, source)
        .map_err(|error| Error::new(format!("{} cannot be written: {error}", file.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A folder with `old/thing.json` and `new/thing.json`.
    fn folder() -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for version in ["old", "new"] {
            std::fs::create_dir(folder.path().join(version)).unwrap();
            std::fs::write(folder.path().join(version).join("thing.json"), "{}").unwrap();
        }
        folder
    }

    fn written(folder: &Path) -> String {
        std::fs::read_to_string(folder.join("thing.rs")).unwrap()
    }

    #[test]
    fn a_second_schema_with_the_same_stem_overwrites_nothing() {
        let folder = folder();
        let folder = folder.path();
        write(folder, &folder.join("old/thing.json"), "first").unwrap();
        write(folder, &folder.join("new/thing.json"), "first").expect("the same models do no harm");

        let error = write(folder, &folder.join("new/thing.json"), "second").unwrap_err().to_string();
        assert!(
            error.contains("new/thing.json would overwrite") && error.contains("old/thing.json"),
            "{error}"
        );
        assert_eq!(written(folder), "first");
    }

    #[test]
    fn a_schema_replaces_its_own_models_and_those_of_an_earlier_run() {
        let folder = folder();
        let folder = folder.path();
        std::fs::write(folder.join("thing.rs"), "stale").unwrap();
        write(folder, &folder.join("old/thing.json"), "first").unwrap();
        write(folder, &folder.join("new/../old/thing.json"), "second").unwrap();
        assert_eq!(written(folder), "second");
    }
}
