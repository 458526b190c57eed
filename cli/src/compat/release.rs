//! One release of a schema, from a file, a package or a git revision, and the places in its files.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use cfn_local::Document;
use cfn_schema::{Extension, HookSchema, Provider};
use tempfile::TempDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::git::Revision;
use super::imports::{self, Import};
use super::unpack;

pub struct Release {
    schema: Extension,
    /// If the files had to be unpacked: where they are, and the name of the package or the revision.
    unpacked: Option<(TempDir, String)>,
    /// Only a finding needs these, so they are made on demand.
    sources: OnceCell<Sources>,
}

struct Sources {
    documents: HashMap<PathBuf, Document>,
    imports: Vec<Import>,
}

/// Where an author wrote something.
pub struct Location {
    pub file: String,
    pub line: Option<usize>,
    pub pointer: String,
}

impl Release {
    /// Reads a schema file or a package.
    pub fn of_file(path: &Path) -> Result<Self> {
        if !is_zip(path) {
            return Ok(Self { schema: Extension::load(path)?, unpacked: None, sources: OnceCell::new() });
        }
        let archive = ZipArchive::new(File::open(path)?);
        let mut archive = archive.with_context(|| format!("{} is not a valid zip file", path.display()))?;
        Self::unpack(&path.display().to_string(), Path::new("schema.json"), |file| {
            let name = unpack::with_slashes(file);
            let content = match archive.by_name(&name) {
                Err(ZipError::FileNotFound) => return Ok(None),
                Err(error) => Err(error.into()),
                Ok(entry) => unpack::read_limited(entry),
            };
            content.map(Some).with_context(|| format!("{name} cannot be unpacked"))
        })
    }

    /// Reads the schema that a revision has at a path from the top of the repository.
    pub fn of_revision(revision: &Revision, schema: &Path) -> Result<Self> {
        Self::unpack(&revision.name, schema, |file| revision.read(file))
    }

    fn unpack(name: &str, schema: &Path, read: impl FnMut(&Path) -> Result<Option<Vec<u8>>>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        unpack::schema(schema, folder.path(), read)
            .with_context(|| format!("cannot take the schema from {name}"))?;
        let extension = Extension::load(folder.path().join(schema)).map_err(|error| {
            let mut problem = error.problem().clone();
            problem.file = unpacked_name(&problem.file, &folder, name).into();
            anyhow!("{problem}")
        })?;
        Ok(Self { schema: extension, unpacked: Some((folder, name.into())), sources: OnceCell::new() })
    }

    pub fn provider(&self) -> &Provider {
        self.schema.provider()
    }

    pub fn hook(&self) -> Option<&HookSchema> {
        self.schema.hook()
    }

    /// What the schema's own file is called in a report.
    pub fn name(&self) -> String {
        self.name_of(&self.provider().files()[0])
    }

    /// Where the value at a pointer into the provider's document was written, which may be in another file.
    pub fn locate(&self, pointer: &str) -> Location {
        let sources = self.sources.get_or_init(|| {
            // A pipe has been read to its end, and to open it again could block.
            let files = self.provider().files().iter().filter(|file| file.is_file());
            let documents =
                files.filter_map(|file| Some((file.clone(), Document::read(file).ok()?))).collect();
            Sources { imports: imports::find(self.provider(), &documents), documents }
        });
        let imported =
            sources.imports.iter().find_map(|import| Some((&import.file, import.original_of(pointer)?)));
        let (file, pointer) = imported.unwrap_or((&self.provider().files()[0], pointer.into()));
        let line = sources.documents.get(file).and_then(|document| document.line(&pointer));
        Location { file: self.name_of(file), line, pointer }
    }

    fn name_of(&self, file: &Path) -> String {
        match &self.unpacked {
            Some((folder, name)) => unpacked_name(file, folder, name),
            None => file.display().to_string(),
        }
    }
}

/// `v1.0:types/a/schema.json`, as git would name the file.
fn unpacked_name(file: &Path, folder: &TempDir, source: &str) -> String {
    let inner = file.strip_prefix(folder).ok().and_then(unpack::normalized);
    format!("{source}:{}", unpack::with_slashes(inner.as_deref().unwrap_or(file)))
}

fn is_zip(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK"
}
