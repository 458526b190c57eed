//! Says which type configuration each type gets, and holds it to that type's schema.
//!
//! A configuration often holds secrets, so none goes to a type that it was not meant for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use cfn_local::hook::Hook;
use cfn_local::{DynamicReferences, Settings, check_type_configuration};
use cfn_schema::{Provider, Schema};
use serde_json::Value;

use crate::output;
use crate::project::{TYPE_CONFIGURATION_FILE, read_value};
use crate::subject::Subject;

/// Where the document that SetTypeConfiguration takes for a hook has the hook's own settings.
const HOOK_PROPERTIES: &str = "/CloudFormationConfiguration/HookConfiguration/Properties";

/// What `--type-configuration` has given.
#[derive(Default)]
pub struct Configurations {
    /// The files that were given with a type's name.
    by_type: BTreeMap<String, File>,
    /// The file that was given without one.
    shared: Option<File>,
    /// In place of that, one in the form that only hooks have. It is for all of them.
    for_hooks: Option<File>,
    /// The settings that any type declares which gets the shared file.
    declared: BTreeSet<String>,
    /// Whether the shared file is also for types whose settings are unknown.
    has_schemaless_readers: bool,
    /// Whether the shared file can only be meant for one type, which then gets it whole.
    has_one_reader: bool,
    /// What the requests will carry. It says how dynamic references are resolved.
    settings: Settings,
    /// The references that have been warned of. Several types may share one.
    reported: RefCell<BTreeSet<String>>,
}

#[derive(Clone)]
struct File {
    path: PathBuf,
    content: Value,
}

impl File {
    fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), content: read_value(path)? })
    }
}

impl Configurations {
    /// `schemaless` are the further types that a file may be for: functions, and types that cannot run.
    pub fn read(
        arguments: &[PathBuf],
        subjects: &[Subject],
        schemaless: &[&str],
        settings: Settings,
    ) -> Result<Self> {
        let running: Vec<_> =
            subjects.iter().map(Subject::type_name).chain(schemaless.iter().copied()).collect();
        let mut given = Self { settings, ..Self::default() };
        for argument in arguments {
            let Some((type_name, path)) = split_at_type(argument) else {
                ensure!(given.shared.is_none(), "--type-configuration is given twice without a TYPE=");
                given.shared = Some(File::read(argument)?);
                continue;
            };
            ensure!(
                running.contains(&type_name),
                "--type-configuration names {type_name}, but the types that run are: {}",
                running.join(", ")
            );
            let earlier = given.by_type.insert(type_name.into(), File::read(path)?);
            ensure!(earlier.is_none(), "--type-configuration is given twice for {type_name}");
        }

        given.set_aside_for_hooks(subjects)?;

        let readers: Vec<_> = subjects.iter().filter(|subject| !subject.is_sibling).collect();
        for reader in &readers {
            given.declared.extend(settings_of(reader.provider()).into_iter().map(String::from));
        }
        given.has_schemaless_readers = schemaless.iter().any(|name| !given.by_type.contains_key(*name));
        // With `-p`, the file may also be for the types that were not chosen.
        let is_lone_type = matches!(readers[..], [only] if !only.is_selected);
        given.has_one_reader = is_lone_type && !given.has_schemaless_readers;
        Ok(given)
    }

    fn set_aside_for_hooks(&mut self, subjects: &[Subject]) -> Result<()> {
        let is_reader =
            |subject: &&Subject| subject.hook().is_some() && !self.by_type.contains_key(subject.type_name());
        let readers = subjects.iter().filter(is_reader).count();
        let is_for_hooks = |file: &mut File| file.content.get("CloudFormationConfiguration").is_some();
        self.for_hooks = self.shared.take_if(|file| readers > 0 && is_for_hooks(file));

        if let Some(file) = &self.for_hooks {
            let settings = file.content.pointer(HOOK_PROPERTIES).and_then(Value::as_object);
            ensure!(
                readers == 1 || settings.is_none_or(|settings| settings.is_empty()),
                "{} has Properties, and several hooks run. Say whose they are with --type-configuration TYPE=FILE",
                file.path.display()
            );
        }
        Ok(())
    }

    /// The file that names this type, or else its part of the shared one, or else the file in its project.
    fn file_for(&self, subject: &Subject) -> Result<Option<File>> {
        let named = self.by_type.get(subject.type_name());
        let for_hooks = self.for_hooks.as_ref().filter(|_| subject.hook().is_some());
        let given = named.or(for_hooks).cloned().or_else(|| self.part_for(subject));
        let in_project = subject.project.as_ref().map(|project| project.root.join(TYPE_CONFIGURATION_FILE));
        match (given, in_project) {
            (None, Some(path)) if path.exists() => File::read(&path).map(Some),
            (given, _) => Ok(given),
        }
    }

    /// A resource type's configuration.
    ///
    /// Its dynamic references stay in it. Each request resolves them, and so learns which values to mask.
    pub fn of_type(&self, subject: &Subject) -> Result<Option<Value>> {
        let Some(file) = self.file_for(subject)? else { return Ok(None) };
        check_type_configuration(subject.provider(), &self.resolve(&file))
            .map_err(|fault| anyhow!("{}: {fault}", file.path.display()))?;
        Ok(Some(file.content))
    }

    /// Gives a hook its settings, and with them its failure mode and its filters.
    pub fn set_up(&self, hook: Hook, subject: &Subject) -> Result<Hook> {
        let Some(file) = self.file_for(subject)? else { return Ok(hook) };
        let checked = hook.with_configuration(self.resolve(&file));
        let hook = checked.and_then(|hook| hook.with_configuration(file.content));
        hook.map_err(|fault| anyhow!("{}: {fault}", file.path.display()))
    }

    /// The same for a function, which has no schema to pick a part with.
    pub fn of_function(&self, type_name: &str) -> Option<Value> {
        let file = self.by_type.get(type_name).or(self.shared.as_ref())?;
        // There is nothing to check the result against, but a reference without a value gets its warning.
        self.resolve(file);
        Some(file.content.clone())
    }

    /// The content with the values of `--resolve`. Any other reference stays, and is warned of.
    fn resolve(&self, file: &File) -> Value {
        DynamicReferences::replace_in_json(&file.content, |name| {
            let value = self.settings.references.get(name);
            if value.is_none() {
                self.warn_of_reference(name, file);
            }
            value
        })
    }

    fn warn_of_reference(&self, name: &str, file: &File) {
        let is_new = self.reported.borrow_mut().insert(name.into());
        if is_new {
            let stand_in = if self.settings.invents_references { "an invented one" } else { "it as text" };
            output::warning(format_args!(
                "{}: a dynamic reference has no value, so the handler gets {stand_in}; \
                 give one with --resolve {name}=VALUE",
                file.path.display()
            ));
        }
    }

    /// The shared file without what may be meant for another type. `None` if none of it is for this one.
    fn part_for(&self, subject: &Subject) -> Option<File> {
        let mut part = self.shared.clone().filter(|_| !subject.is_sibling)?;
        if self.has_one_reader {
            return Some(part);
        }

        let own = settings_of(subject.provider());
        // A key that no type declares is probably mistyped. It stays only where the schema will refuse it.
        let keeps_strays = refuses_other_settings(subject.provider()) && !self.has_schemaless_readers;
        if let Some(entries) = part.content.as_object_mut() {
            entries.retain(|key, _| {
                let is_stray = !self.declared.contains(key);
                if is_stray && !keeps_strays {
                    warn_of_stray(key, subject, &part.path);
                }
                own.contains(&key.as_str()) || (is_stray && keeps_strays)
            });
        }
        subject.provider().schema().configuration.is_some().then_some(part)
    }
}

fn warn_of_stray(key: &str, subject: &Subject, file: &Path) {
    let type_name = subject.type_name();
    output::warning(format_args!(
        "{}: {type_name} has no setting {key}, and does not get it. \
         Only --type-configuration {type_name}=FILE gives it a whole file",
        file.display()
    ));
}

/// Splits `TYPE=FILE`. Any other argument is a path, even if it has an equals sign.
fn split_at_type(argument: &Path) -> Option<(&str, &Path)> {
    let (type_name, path) = argument.to_str()?.split_once('=')?;
    let is_type = type_name.contains("::") && !type_name.contains('/');
    is_type.then_some((type_name, Path::new(path)))
}

/// The keys that the schema's `typeConfiguration` declares.
fn settings_of(provider: &Provider) -> Vec<&str> {
    let schema = provider.schema();
    let fields = schema.configuration.map(|shape| schema[shape].fields()).unwrap_or_default();
    fields.iter().map(|field| field.name.as_str()).collect()
}

pub fn has_settings(provider: &Provider) -> bool {
    !settings_of(provider).is_empty()
}

pub fn has_required_settings(schema: &Schema) -> bool {
    schema.configuration.is_some_and(|shape| schema[shape].fields().iter().any(|field| field.required))
}

fn refuses_other_settings(provider: &Provider) -> bool {
    provider.document()["typeConfiguration"]["additionalProperties"] == false
}
