//! One schema of the corpus: its generated source, its instances, and what they must come back as.

use std::path::Path;

use cfn_local::{Document, Instances, Style};
use cfn_schema::{
    OnViolation, ProblemKind, PropertyPath, Provider, Schema, Shape, Validator, Violation, child_pointer,
    scalar_text, stringify,
};
use serde_json::Value;

use super::{Report, json_files};

pub const UNTYPED: &str = "untyped although described";
pub const SKIPPED: &str = "pattern skipped";

const STYLES: [Style; 7] =
    [Style::Minimal, Style::Full, Style::Full, Style::Random, Style::Random, Style::Edge, Style::Edge];

pub struct Subject {
    pub name: String,
    pub source: String,
    pub instances: Vec<Instance>,
    schema: Schema,
}

pub struct Instance {
    pub sent: Value,
    /// The same values with their types; for a real instance, as its author wrote them.
    typed: Value,
    is_real: bool,
}

fn both_ways(typed: Value, is_real: bool) -> [Instance; 2] {
    let mut stringified = typed.clone();
    stringify(&mut stringified);
    [stringified, typed.clone()].map(|sent| Instance { sent, typed: typed.clone(), is_real })
}

impl Subject {
    pub fn prepare(file: &Path, real_instances: &Path, report: &mut Report) -> Option<Self> {
        let name = file.file_stem()?.to_string_lossy().into_owned();
        Self::load(file, &name, real_instances, report)
            .map_err(|error| report.fail("no code generated", &name, error))
            .ok()
    }

    fn load(file: &Path, name: &str, real_instances: &Path, report: &mut Report) -> anyhow::Result<Self> {
        let (source, provider) = (cfn_codegen::generate(file)?, Provider::load(file)?);
        let (schema, validator) =
            (provider.schema(), Validator::new(provider.constraints()).map_err(anyhow::Error::msg)?);
        for problem in provider.problems() {
            match problem.kind {
                ProblemKind::Untyped => {
                    report.remark(UNTYPED, name, format!("{}: {}", problem.pointer, problem.message))
                }
                ProblemKind::SkippedPattern => {
                    report.remark(SKIPPED, name, format!("{}: {}", problem.pointer, problem.message))
                }
                _ => {}
            }
        }

        let generator = Instances::new(&provider).map_err(anyhow::Error::msg)?;
        let made = (0..).zip(STYLES).filter_map(|(seed, style)| generator.generate(style, seed));
        let mut instances: Vec<_> = made.flat_map(|typed| both_ways(typed, false)).collect();
        if instances.is_empty() {
            report.fail("no valid instance found", name, "");
        }
        for instance in &instances {
            let violations = validator.check(schema, &mut instance.sent.clone());
            if !violations.is_empty() {
                report.fail("valid instance refused", name, Violation::list(&violations));
                break;
            }
        }

        let mut real_files = Vec::new();
        if real_instances.join(name).is_dir() {
            json_files(&real_instances.join(name), &mut real_files)?;
        }
        for file in real_files {
            let written = Document::read(&file)?.value().clone();
            let violations = validator.check(schema, &mut written.clone());
            if !violations.is_empty() {
                let file = file.file_name().unwrap_or_default().display();
                report.remark(
                    "real instance refused",
                    name,
                    format!("{file}: {}", Violation::list(&violations)),
                );
            }
            if schema.recast(schema.model, &mut written.clone(), OnViolation::Keep).is_empty() {
                instances.extend(both_ways(written, true));
            }
        }
        Ok(Self { name: name.into(), source, instances, schema: schema.clone() })
    }

    /// The first pointer at which `echoed` has lost something of the instance.
    pub fn loss(&self, instance: &Instance, echoed: &Value) -> Option<String> {
        self.loss_at("", instance, &instance.typed, Some(echoed))
    }

    /// `path` has `*` for each index.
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
        (!is_whole).then(|| path.into())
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
