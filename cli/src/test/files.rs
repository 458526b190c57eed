//! Finds the files that a project keeps for its tests: beside the schema, or else in the current folder.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use crate::project::{Project, SKIPS_FILE};
use crate::subject::Subject;

/// The folders in which to look, in order.
pub struct UsualFiles(Vec<PathBuf>);

impl UsualFiles {
    pub fn of(subject: &Subject) -> Self {
        let beside_schema = subject.provider().files()[0].with_file_name("");
        // A type that was chosen from a workspace has only its own folder.
        if subject.project.as_ref().is_some_and(|project| project.package.is_some()) {
            return Self(vec![beside_schema]);
        }
        let mut folders = vec![beside_schema, PathBuf::new()];

        // A project's inputs may hold secrets, which the handler of another type must not get.
        if subject.project.is_none()
            && let Ok(project) = Project::find()
        {
            let resolved = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
            folders.retain(|folder| resolved(folder) != resolved(&project.root));
        }
        Self(folders)
    }

    /// An empty folder does not count.
    pub fn inputs(&self) -> Option<PathBuf> {
        self.find("inputs", has_visible_entries)
    }

    pub fn overrides(&self) -> Option<PathBuf> {
        self.find("overrides.json", Path::exists)
    }

    pub fn skips(&self) -> Option<PathBuf> {
        self.find(SKIPS_FILE, Path::exists)
    }

    fn find(&self, name: &str, counts: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        self.0.iter().map(|folder| folder.join(name)).find(|path| counts(path))
    }
}

/// A file such as `.gitkeep` is there only because the folder is empty.
fn has_visible_entries(folder: &Path) -> bool {
    let is_visible = |entry: DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_visible))
}
