//! Makes one checked document of a schema and the files that it refers to.
//!
//! Afterwards every `$ref` is `#` followed by an unencoded pointer to a checked subschema.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::{LoadError, Problem, ProblemKind, keywords};
use crate::child_pointer;

const MAX_BYTES: u64 = 10_000_000;
/// How many references and combinators may lead from one subschema to the next with no data between.
pub(super) const MAX_INDIRECTIONS: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Bundle {
    pub document: Value,
    pub files: Vec<PathBuf>,
    /// For each definition that was copied from another file: that file's index, and its pointer there.
    imported: BTreeMap<String, (usize, String)>,
}

fn file_error(file: &Path, message: String, remedy: &str) -> LoadError {
    let kind = ProblemKind::Invalid;
    Problem { kind, file: file.into(), pointer: String::new(), message, remedy: remedy.into() }.into()
}

pub(super) fn read(file: &Path) -> Result<Value, LoadError> {
    let mut bytes = Vec::new();
    std::fs::File::open(file)
        .and_then(|open| open.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| file_error(file, format!("cannot be read: {error}"), "Check the path"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(file_error(file, "is larger than the limit of 10 MB".into(), "Make the schema smaller"));
    }
    let text = str::from_utf8(&bytes)
        .map_err(|error| file_error(file, format!("is not UTF-8: {error}"), "Save it as UTF-8"))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        if error.to_string().starts_with("recursion limit") {
            let message = format!("is nested deeper than the limit of 127 levels at line {}", error.line());
            return file_error(file, message, "Move inner objects to `definitions`");
        }
        file_error(file, format!("is not valid JSON: {error}"), "Correct the syntax there")
    })
}

impl Bundle {
    pub fn new(mut document: Value, file: &Path, problems: &mut Vec<Problem>) -> Result<Self, LoadError> {
        let Some(root) = document.as_object_mut() else {
            return Err(file_error(
                file,
                "is not a JSON object".into(),
                "Give the path of a provider schema",
            ));
        };
        // The root may say `"type": "RESOURCE"`, which is no JSON Schema type.
        let written_type = root.remove("type");
        let mut bundle = Self { document, files: vec![file.into()], imported: BTreeMap::new() };
        let mut linker = Linker::default();
        for root in [keywords::MODEL, keywords::CONFIGURATION, keywords::LIST_FILTER] {
            linker.pending.push((root.into(), 0));
        }
        while let Some((pointer, file)) = linker.pending.pop() {
            linker.link(&mut bundle, &pointer, file)?;
        }
        if let Some(written_type) = written_type {
            bundle.document["type"] = written_type;
        }
        problems.append(&mut linker.problems);
        Ok(bundle)
    }

    /// A subschema, and then each one that its `$ref` leads to.
    pub fn reference_chain<'b>(&'b self, schema: &'b Value) -> impl Iterator<Item = &'b Value> {
        let follow = |schema: &&Value| self.document.pointer(&schema["$ref"].as_str()?[1..]);
        std::iter::successors(Some(schema), follow).take(MAX_INDIRECTIONS)
    }

    /// A problem at a pointer into the bundle, placed in the file where it was written.
    pub fn problem(
        &self,
        kind: ProblemKind,
        pointer: &str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Problem {
        let imported = self.imported.iter().find_map(|(copy, (file, original))| {
            let rest = pointer.strip_prefix(copy).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((*file, format!("{original}{rest}")))
        });
        let (file, pointer) = imported.unwrap_or((0, pointer.into()));
        Problem {
            kind,
            file: self.files[file].clone(),
            pointer,
            message: message.into(),
            remedy: remedy.into(),
        }
    }

    pub fn error(&self, pointer: &str, message: impl Into<String>, remedy: impl Into<String>) -> LoadError {
        self.problem(ProblemKind::Invalid, pointer, message, remedy).into()
    }
}

#[derive(Default)]
struct Linker {
    /// Subschemas still to check, each with the index of the file that its references are relative to.
    pending: Vec<(String, usize)>,
    checked: BTreeSet<String>,
    others: BTreeMap<usize, Value>,
    problems: Vec<Problem>,
}

impl Linker {
    fn link(&mut self, bundle: &mut Bundle, start: &str, file: usize) -> Result<(), LoadError> {
        let Some(schema) = bundle.document.pointer(start).filter(|_| !self.checked.contains(start)) else {
            return Ok(());
        };
        let mut references = Vec::new();
        for (pointer, schema) in keywords::subschemas(start, schema) {
            // Copies from other files have a turn of their own, since their references mean something else.
            let is_foreign =
                |copy: &String| copy != start && format!("{pointer}/").starts_with(&format!("{copy}/"));
            if bundle.imported.keys().any(is_foreign) || !self.checked.insert(pointer.clone()) {
                continue;
            }
            if !schema.is_object() && !schema.is_boolean() {
                return Err(bundle.error(&pointer, "this is not a schema", "Write an object with a `type`"));
            }
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                if let Some(expectation) = keywords::unmet_expectation(keyword, value) {
                    let message = format!("`{keyword}` has a value of the wrong kind");
                    return Err(bundle.error(
                        &child_pointer(&pointer, keyword),
                        message,
                        format!("Make it {expectation}"),
                    ));
                }
            }
            if let Some(reference) = schema["$ref"].as_str() {
                references.push((child_pointer(&pointer, "$ref"), reference.to_owned()));
            }
        }
        for (pointer, reference) in references {
            let target = self.resolve(bundle, &pointer, &reference, file)?;
            if let Some(slot) = bundle.document.pointer_mut(&pointer) {
                *slot = format!("#{target}").into();
            }
        }
        Ok(())
    }

    /// Finds the pointer in the bundle for the `reference` written at `place`.
    fn resolve(
        &mut self,
        bundle: &mut Bundle,
        place: &str,
        reference: &str,
        from: usize,
    ) -> Result<String, LoadError> {
        let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let target = decode(fragment);
        let file = match address {
            "" => from,
            // The name by which a `handlerSchema` means the schema that holds it.
            "resource-schema.json" => 0,
            _ if address.contains(':') || address.starts_with("//") => {
                let message = format!("the reference {reference} is remote, and builds fetch nothing");
                return Err(bundle.error(
                    place,
                    message,
                    "Save that file beside the schema and refer to it by name",
                ));
            }
            _ => {
                let path = bundle.files[from].with_file_name("").join(decode(address));
                self.open(bundle, &path).map_err(|error| match path.exists() {
                    true => error,
                    false => bundle.error(
                        place,
                        format!("the reference {reference} names no file"),
                        "Check the path",
                    ),
                })?
            }
        };
        let Some(schema) = self.others.get(&file).unwrap_or(&bundle.document).pointer(&target) else {
            let message = format!("the reference {reference} leads to nothing");
            return Err(bundle.error(place, message, "Add that definition, or correct the name"));
        };
        if file == 0 {
            self.pending.push((target.clone(), 0));
            return Ok(target);
        }
        let source = (file, target);
        if let Some((copy, _)) = bundle.imported.iter().find(|(_, known)| **known == source) {
            return Ok(copy.clone());
        }
        // The type configuration and the list filter are linked before the root has been checked.
        if !matches!(bundle.document["definitions"], Value::Object(_) | Value::Null) {
            let message = "`definitions` has a value of the wrong kind";
            return Err(bundle.error("/definitions", message, "Make it an object"));
        }
        let schema = schema.clone();
        let name = self.name_of_copy(bundle, place, &source);
        bundle.document["definitions"][&name] = schema;
        let copy = child_pointer("/definitions", name);
        bundle.imported.insert(copy.clone(), source);
        self.pending.push((copy.clone(), file));
        Ok(copy)
    }

    /// The name for the copy of a definition, which the reference at `place` takes from another file.
    ///
    /// The first to ask gets the plain name, so the order of linking decides what generated types are
    /// called. It must never change.
    fn name_of_copy(&mut self, bundle: &Bundle, place: &str, (file, pointer): &(usize, String)) -> String {
        let path = &bundle.files[*file];
        let alphanumeric = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let last = alphanumeric(pointer.rsplit('/').next().unwrap_or_default());
        let whole = alphanumeric(&format!("{}{pointer}", path.display()));
        let wishes = [last.clone(), alphanumeric(&stem) + &last, whole];

        let is_free = |name: &String| !name.is_empty() && bundle.document["definitions"].get(name).is_none();
        let name = wishes.iter().find(|name| is_free(name)).cloned().unwrap_or_else(|| {
            // Only the punctuation tells this one from another, so it is spelled out.
            let written = format!("{stem}{pointer}");
            let mut name = utf8_percent_encode(&written, NON_ALPHANUMERIC).to_string().replace('%', "X");
            while !is_free(&name) {
                name.push('X');
            }
            name
        });

        let mut denied = wishes.iter().take_while(|wish| **wish != name);
        let rival =
            denied.find_map(|wish| Some((wish, bundle.imported.get(&child_pointer("/definitions", wish))?)));
        if let Some((wish, (rival_file, rival_pointer))) = rival {
            let message = format!(
                "{}#{pointer} and {}#{rival_pointer} both want the name {wish}. The former is now {name}, \
                 but another reference to either could swap the names of their types",
                path.display(),
                bundle.files[*rival_file].display(),
            );
            let remedy = "Rename one of them in its file";
            self.problems.push(bundle.problem(ProblemKind::SharedName, place, message, remedy));
        }
        name
    }

    fn open(&mut self, bundle: &mut Bundle, path: &Path) -> Result<usize, LoadError> {
        let real = path.canonicalize().ok();
        if let Some(known) =
            bundle.files.iter().position(|file| real.is_some() && file.canonicalize().ok() == real)
        {
            return Ok(known);
        }
        self.others.insert(bundle.files.len(), read(path)?);
        bundle.files.push(path.into());
        Ok(bundle.files.len() - 1)
    }
}
