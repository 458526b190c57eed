//! Makes one checked [`Bundle`] of a document and the local files that it refers to.
//!
//! Afterwards each keyword of each subschema holds the right kind of value, and each `$ref` leads to such a
//! subschema within the bundle. The later passes rely on both. A remote reference is an error.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::bundle::{Bundle, OWN_FILE, Root, Source, within};
use super::file;
use super::subschemas::{self, entries};
use crate::child_pointer;
use crate::load::error::{LoadError, Problem, ProblemKind};

/// Checks and links the `roots` and the `definitions` of a document, which was read from `path`.
pub(super) fn bundle(
    mut document: Value,
    path: &Path,
    roots: &'static [Root],
    problems: &mut Vec<Problem>,
) -> Result<Bundle, LoadError> {
    let Some(top) = document.as_object_mut() else {
        let remedy = "Give the path of a provider schema";
        return Err(LoadError::of_file(path, "is not a JSON object".into(), remedy));
    };
    // The top may say `"type": "RESOURCE"`, which is no JSON Schema type, so the checks must not see it.
    let written_type = top.remove("type");

    // `pending` is taken from the end. The roots go in after the definitions, so they are linked first and
    // get first choice of names for their imports. If the document itself is a root, that also checks the
    // definitions before they are linked.
    let mut pending = Vec::new();
    for (name, _) in entries(&document["definitions"]) {
        pending.push((child_pointer("/definitions", name), OWN_FILE));
    }
    for root in roots {
        pending.push((root.pointer.to_owned(), OWN_FILE));
    }

    let mut linker = Linker {
        bundle: Bundle { document, files: vec![path.into()], roots, imported: BTreeMap::new() },
        pending,
        checked: BTreeSet::new(),
        other_files: BTreeMap::new(),
        problems,
    };
    while let Some((pointer, file)) = linker.pending.pop() {
        linker.link(&pointer, file)?;
    }
    let mut bundle = linker.bundle;
    if let Some(written_type) = written_type {
        bundle.document["type"] = written_type;
    }
    Ok(bundle)
}

struct Linker<'p> {
    bundle: Bundle,
    /// Subschemas still to check, each with the index of the file that its references are relative to.
    pending: Vec<(String, usize)>,
    /// The pointers of the subschemas that have been checked.
    checked: BTreeSet<String>,
    /// The content of each file but the document's own, by its index.
    other_files: BTreeMap<usize, Value>,
    problems: &'p mut Vec<Problem>,
}

impl Linker<'_> {
    /// Checks the subschemas at and below `start`, which came from `file`, and rewrites their references.
    fn link(&mut self, start: &str, file: usize) -> Result<(), LoadError> {
        if self.checked.contains(start) {
            return Ok(());
        }
        let Some(schema) = self.bundle.document.pointer(start) else { return Ok(()) };
        let mut references = Vec::new();
        for (pointer, schema) in subschemas::walk(start, schema) {
            // A copy from another file has a turn of its own, since its references are relative to that file.
            let mut copies = self.bundle.imported.keys();
            if copies.any(|copy| copy != start && within(&pointer, copy).is_some()) {
                continue;
            }
            if !self.checked.insert(pointer.clone()) {
                continue;
            }
            check_keywords(&self.bundle, &pointer, schema)?;
            if let Some(reference) = schema["$ref"].as_str() {
                references.push((child_pointer(&pointer, "$ref"), reference.to_owned()));
            }
        }
        for (place, reference) in references {
            let target = self.resolve(&place, &reference, file)?;
            if let Some(slot) = self.bundle.document.pointer_mut(&place) {
                *slot = format!("#{target}").into();
            }
        }
        Ok(())
    }

    /// Finds the pointer in the bundle for the `reference` that the file `from` has at `place`.
    fn resolve(&mut self, place: &str, reference: &str, from: usize) -> Result<String, LoadError> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let pointer = percent_decoded(fragment);
        let file = self.file_at(address, place, reference, from)?;
        let content = self.other_files.get(&file).unwrap_or(&self.bundle.document);
        let Some(schema) = content.pointer(&pointer) else {
            let message = format!("the reference {reference} leads to nothing");
            return Err(self.bundle.error(place, message, "Add that definition, or correct the name"));
        };
        if file == OWN_FILE {
            self.pending.push((pointer.clone(), OWN_FILE));
            return Ok(pointer);
        }
        let source = Source { file, pointer };
        if let Some((copy, _)) = self.bundle.imported.iter().find(|(_, known)| **known == source) {
            return Ok(copy.clone());
        }
        self.import(schema.clone(), source, place)
    }

    /// The index of the file that `address` names, which is the part of `reference` before the `#`.
    fn file_at(
        &mut self,
        address: &str,
        place: &str,
        reference: &str,
        from: usize,
    ) -> Result<usize, LoadError> {
        if address.is_empty() {
            return Ok(from);
        }
        // The name by which a `handlerSchema` means the schema that holds it.
        if address == "resource-schema.json" {
            return Ok(OWN_FILE);
        }
        if address.contains(':') || address.starts_with("//") {
            let message = format!("the reference {reference} is remote, and builds fetch nothing");
            let remedy = "Save that file beside the schema and refer to it by name";
            return Err(self.bundle.error(place, message, remedy));
        }
        let folder = self.bundle.files[from].with_file_name("");
        let path = folder.join(percent_decoded(address));
        match self.open(&path) {
            Err(_) if !path.exists() => {
                let message = format!("the reference {reference} names no file");
                Err(self.bundle.error(place, message, "Check the path"))
            }
            outcome => outcome,
        }
    }

    /// Reads a file, unless it has been read under any of its paths, and returns its index.
    fn open(&mut self, path: &Path) -> Result<usize, LoadError> {
        let files = &mut self.bundle.files;
        if let Ok(real_path) = path.canonicalize() {
            let is_same = |file: &Path| file.canonicalize().is_ok_and(|other| other == real_path);
            if let Some(known) = files.iter().position(|file| is_same(file)) {
                return Ok(known);
            }
        }
        let index = files.len();
        self.other_files.insert(index, file::read(path)?);
        files.push(path.into());
        Ok(index)
    }

    /// Copies the `schema` that the reference at `place` wants into `definitions`, and returns its pointer.
    fn import(&mut self, schema: Value, source: Source, place: &str) -> Result<String, LoadError> {
        // `definitions` may be unchecked here: the top of the document is only checked if it is a root, and
        // another root may be linked before it.
        if !matches!(self.bundle.document["definitions"], Value::Object(_) | Value::Null) {
            let message = "`definitions` has a value of the wrong kind";
            return Err(self.bundle.error("/definitions", message, "Make it an object"));
        }
        let name = self.name_of_copy(&source, place);
        self.bundle.document["definitions"][&name] = schema;
        let copy = child_pointer("/definitions", name);
        self.pending.push((copy.clone(), source.file));
        self.bundle.imported.insert(copy.clone(), source);
        Ok(copy)
    }

    /// The name for the copy of a definition, which the reference at `place` takes from another file.
    ///
    /// The first to ask gets the plain name, so the order of linking decides what generated types are
    /// called. It must never change.
    fn name_of_copy(&mut self, source: &Source, place: &str) -> String {
        let pointer = &source.pointer;
        let path = &self.bundle.files[source.file];
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let last_segment = pointer.rsplit('/').next().unwrap_or_default();
        let wishes = [
            alphanumeric(last_segment),
            alphanumeric(&format!("{stem}{last_segment}")),
            alphanumeric(&format!("{}{pointer}", path.display())),
        ];

        let definitions = &self.bundle.document["definitions"];
        let is_free = |name: &String| !name.is_empty() && definitions.get(name).is_none();
        let name = wishes.iter().find(|wish| is_free(wish)).cloned().unwrap_or_else(|| {
            // Every preferred name is taken, so the punctuation is encoded to make a distinct one.
            let written = format!("{stem}{pointer}");
            let mut name = utf8_percent_encode(&written, NON_ALPHANUMERIC).to_string().replace('%', "X");
            while !is_free(&name) {
                name.push('X');
            }
            name
        });

        // The document's own definitions always keep their names, so only another import is a rival.
        for wish in wishes.iter().take_while(|wish| **wish != name) {
            let Some(rival) = self.bundle.imported.get(&child_pointer("/definitions", wish)) else {
                continue;
            };
            let message = format!(
                "{}#{pointer} and {}#{} both want the name {wish}. The former is now {name}, \
                 but another reference to either could swap the names of their types",
                path.display(),
                self.bundle.files[rival.file].display(),
                rival.pointer,
            );
            let remedy = "Rename one of them in its file";
            self.problems.push(self.bundle.problem(ProblemKind::SharedName, place, message, remedy));
            break;
        }
        name
    }
}

/// Fails unless `schema` is a schema whose own keywords each hold the right kind of value.
fn check_keywords(bundle: &Bundle, pointer: &str, schema: &Value) -> Result<(), LoadError> {
    if !subschemas::is_schema(schema) {
        return Err(bundle.error(pointer, "this is not a schema", "Write an object with a `type`"));
    }
    for (keyword, value) in entries(schema) {
        if let Some(expectation) = subschemas::unmet_expectation(keyword, value) {
            let message = format!("`{keyword}` has a value of the wrong kind");
            let remedy = format!("Make it {expectation}");
            return Err(bundle.error(&child_pointer(pointer, keyword), message, remedy));
        }
    }
    Ok(())
}

fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The ASCII letters and digits of `text`, which are all that the registry allows in a name.
fn alphanumeric(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "")
}
