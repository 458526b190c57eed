//! One schema of the corpus: its generated source, its instances, and what they must come back as.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cfn_local::{Document, Instances, Style};
use cfn_schema::{
    HookSchema, OnViolation, ProblemKind, PropertyPath, Provider, Schema, Shape, Validator, Violation,
    child_pointer, scalar_text, stringify,
};
use serde_json::{Value, json};

use super::report::Report;

// The causes of the remarks that the summary counts.
pub const UNTYPED: &str = "untyped although described";
pub const SKIPPED: &str = "pattern skipped";

/// One instance is generated in each of these, with its position as the seed.
const STYLES: [Style; 7] =
    [Style::Minimal, Style::Full, Style::Full, Style::Random, Style::Random, Style::Edge, Style::Edge];

/// What a schema's code is generated for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Resource,
    /// The one target of a hook. Its module is [`TARGET_MODULE`].
    Target,
}

pub const TARGET_MODULE: &str = "corpus_any_target";

pub struct Subject {
    pub name: String,
    pub source: String,
    pub instances: Vec<Instance>,
    schema: Schema,
}

/// Properties to send through a generated model.
pub struct Instance {
    pub sent: Value,
    /// The same values with their types; for a real instance, as its author wrote them.
    typed: Value,
    /// Whether a person wrote it. Such values may differ harmlessly from what comes back.
    is_real: bool,
}

/// The JSON files at any depth below a folder, in order. Folders named `instances` are left out.
pub fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("{} cannot be read", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("instances") {
            found.extend(json_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "json") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// The values as a stack sends them, which is as strings, and with their types.
fn both_ways(typed: Value, is_real: bool) -> [Instance; 2] {
    let mut stringified = typed.clone();
    stringify(&mut stringified);
    [stringified, typed.clone()].map(|sent| Instance { sent, typed: typed.clone(), is_real })
}

fn source_as_target(provider: &Provider) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let targets = folder.path().join(HookSchema::TARGETS_FOLDER);
    let mut target = provider.document().clone();
    target["typeName"] = "Corpus::Any::Target".into();
    fs::create_dir(&targets)?;
    fs::write(targets.join("target.json"), target.to_string())?;

    let hook = folder.path().join("hook.json");
    fs::write(&hook, json!({ "typeName": "Corpus::Any::Hook", "typeConfiguration": {} }).to_string())?;
    Ok(cfn_codegen::generate(hook)?)
}

impl Subject {
    /// Generates a schema's code and gathers its instances. On `None`, `report` has the reason.
    pub fn prepare(file: &Path, real_instances: &Path, role: Role, report: &mut Report) -> Option<Self> {
        let name = file.file_stem()?.to_string_lossy().into_owned();
        match Self::load(file, &name, real_instances, role, report) {
            Ok(subject) => Some(subject),
            Err(error) => {
                report.fail("no code generated", &name, error);
                None
            }
        }
    }

    fn load(file: &Path, name: &str, real_instances: &Path, role: Role, report: &mut Report) -> Result<Self> {
        let provider = Provider::load(file)?;
        let source = match role {
            Role::Resource => cfn_codegen::generate(file)?,
            Role::Target => source_as_target(&provider)?,
        };
        let validator = Validator::new(provider.constraints()).map_err(anyhow::Error::msg)?;
        for problem in provider.problems() {
            let cause = match problem.kind {
                ProblemKind::Untyped => UNTYPED,
                ProblemKind::SkippedPattern => SKIPPED,
                _ => continue,
            };
            report.remark(cause, name, format!("{}: {}", problem.pointer, problem.message));
        }

        let schema = provider.schema().clone();
        let mut subject = Self { name: name.into(), source, instances: Vec::new(), schema };
        subject.add_generated_instances(&provider, &validator, report)?;
        let folder = real_instances.join(name);
        if folder.is_dir() {
            subject.add_real_instances(&folder, &validator, report)?;
        }
        Ok(subject)
    }

    /// These are valid by construction, so it is a failure if the validator refuses one.
    fn add_generated_instances(
        &mut self,
        provider: &Provider,
        validator: &Validator,
        report: &mut Report,
    ) -> Result<()> {
        let generator = Instances::new(provider).map_err(anyhow::Error::msg)?;
        for (seed, style) in (0..).zip(STYLES) {
            if let Some(typed) = generator.generate(style, seed) {
                self.instances.extend(both_ways(typed, false));
            }
        }
        if self.instances.is_empty() {
            report.fail("no valid instance found", &self.name, "");
        }

        for instance in &self.instances {
            let violations = validator.check(&self.schema, &mut instance.sent.clone());
            if !violations.is_empty() {
                report.fail("valid instance refused", &self.name, Violation::list(&violations));
                break;
            }
        }
        Ok(())
    }

    /// Their authors may have broken the schema, so a refusal is only a remark. Each that still has the
    /// model's shape must round-trip.
    fn add_real_instances(
        &mut self,
        folder: &Path,
        validator: &Validator,
        report: &mut Report,
    ) -> Result<()> {
        let schema = &self.schema;
        for file in json_files(folder)? {
            let written = Document::read(&file)?.value().clone();
            let violations = validator.check(schema, &mut written.clone());
            if !violations.is_empty() {
                let file = file.file_name().unwrap_or_default().display();
                let detail = format!("{file}: {}", Violation::list(&violations));
                report.remark("real instance refused", &self.name, detail);
            }

            let misfits = schema.recast(schema.model, &mut written.clone(), OnViolation::Keep);
            if misfits.is_empty() {
                self.instances.extend(both_ways(written, true));
            }
        }
        Ok(())
    }

    /// The first pointer at which `echoed` has lost something of the instance.
    pub fn loss(&self, instance: &Instance, echoed: &Value) -> Option<String> {
        self.loss_at("", instance, &instance.typed, Some(echoed))
    }

    /// Compares what was meant at `path` with what came back. `path` has `*` for each index.
    fn loss_at(
        &self,
        path: &str,
        instance: &Instance,
        typed: &Value,
        echoed: Option<&Value>,
    ) -> Option<String> {
        let is_whole = match (typed, echoed) {
            (Value::Object(entries), Some(Value::Object(echoed)))
                if echoed.keys().all(|key| entries.contains_key(key)) =>
            {
                return entries.iter().find_map(|(key, value)| {
                    self.loss_at(&child_pointer(path, key), instance, value, echoed.get(key))
                });
            }
            (Value::Array(items), Some(Value::Array(echoed))) if items.len() == echoed.len() => {
                return items.iter().zip(echoed).find_map(|(item, echoed)| {
                    self.loss_at(&format!("{path}/*"), instance, item, Some(echoed))
                });
            }
            (_, Some(echoed)) if typed == echoed => true,
            // Authors write numbers as strings, and `""` for a number that they leave unset.
            (_, None) => instance.is_real && (typed.is_null() || typed == ""),
            (_, Some(echoed)) => {
                let text = |value| scalar_text(value).map(|text| text.to_lowercase());
                let is_ambiguous = instance.sent != instance.typed && self.admits_text(path);
                (instance.is_real || is_ambiguous) && text(typed).is_some() && text(typed) == text(echoed)
            }
        };
        if is_whole { None } else { Some(path.into()) }
    }

    /// Whether a string is one of several kinds at `path`, so that nothing can tell `"8"` from `8`.
    fn admits_text(&self, path: &str) -> bool {
        let mut shape = self.schema.shape_at(&PropertyPath::new(path)).map(|id| &self.schema[id]);
        if let Some(Shape::Nullable(inner)) = shape {
            shape = Some(&self.schema[*inner]);
        }
        match shape {
            Some(Shape::Kinds(members)) => members.iter().any(|member| self.schema[*member] == Shape::String),
            other => matches!(other, Some(Shape::Any | Shape::AnyObject)),
        }
    }
}
