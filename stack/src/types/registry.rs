//! Knows which types have a handler or a custom resource's function, and which hooks there are. It says what is missing.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use cfn_local::ResourceType;
use cfn_local::custom::Function;
use cfn_local::hook::Hook;
use cfn_schema::{Schema, Validator};

use super::custom;
use crate::error::Problem;
use crate::state::{Backing, Instance};

/// All that can be called, by type name.
pub(crate) struct Types {
    handlers: BTreeMap<String, ResourceType>,
    /// Each is compiled when a template first uses its type.
    validators: BTreeMap<String, OnceLock<Option<Validator>>>,
    /// The functions that were given for types of custom resources.
    functions: BTreeMap<String, Function>,
    hooks: BTreeMap<String, Hook>,
}

impl Types {
    pub fn new(types: impl IntoIterator<Item = ResourceType>) -> Self {
        let handlers: BTreeMap<_, _> =
            types.into_iter().map(|kind| (kind.schema().type_name.clone(), kind)).collect();
        let validators = handlers.keys().map(|type_name| (type_name.clone(), OnceLock::new())).collect();
        Self { handlers, validators, functions: BTreeMap::new(), hooks: BTreeMap::new() }
    }

    /// The validator for the properties of a type, if its schema compiles.
    pub fn validator(&self, kind: &ResourceType) -> Option<&Validator> {
        let compiled = self.validators.get(&kind.schema().type_name)?;
        compiled.get_or_init(|| Validator::new(kind.provider().constraints()).ok()).as_ref()
    }

    pub fn add_function(&mut self, type_name: String, function: Function) {
        self.functions.insert(type_name, function);
    }

    pub fn add_hook(&mut self, hook: Hook) {
        self.hooks.insert(hook.schema().type_name().into(), hook);
    }

    /// In the order of their names.
    pub fn hooks(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.values()
    }

    pub fn has_hooks(&self) -> bool {
        !self.hooks.is_empty()
    }

    /// The schema of a type, from its handler or else from a hook. It says where a mock's value must be a list.
    pub fn schema_for_hooks(&self, type_name: &str) -> Option<&Schema> {
        let of_handler = self.get(type_name).map(ResourceType::schema);
        of_handler.or_else(|| self.hooks().find_map(|hook| hook.schema_of_target(type_name)))
    }

    pub fn get(&self, type_name: &str) -> Option<&ResourceType> {
        self.handlers.get(type_name)
    }

    pub fn all(&self) -> impl Iterator<Item = &ResourceType> {
        self.handlers.values()
    }

    /// The functions that were given, without those of the resource types.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.values()
    }

    /// For `Custom::Shelf`, the types whose name ends in `::Shelf`. Their schemas say what is secret in it.
    pub fn namesakes(&self, type_name: &str) -> Vec<&ResourceType> {
        let Some(name) = custom::name_of(type_name) else { return Vec::new() };
        let ending = format!("::{name}");
        self.all().filter(|kind| kind.schema().type_name.ends_with(&ending)).collect()
    }

    /// The function for a type of custom resource: the one given for it, or else that of its only namesake.
    ///
    /// The error says why there is none.
    pub fn function(&self, type_name: &str) -> Result<&Function, String> {
        if !custom::is_valid_type(type_name) {
            return Err(custom::TYPE_SYNTAX.into());
        }
        if let Some(function) = self.functions.get(type_name) {
            return Ok(function);
        }
        let advice = format!("name one with --custom {type_name}=COMMAND");
        match self.namesakes(type_name)[..] {
            [only] => Ok(only.custom_function()),
            [] => Err(format!("no function serves {type_name}; {advice}")),
            ref several => {
                let names: Vec<&str> = several.iter().map(|kind| &*kind.schema().type_name).collect();
                Err(format!(
                    "{type_name} could mean {}; give only one of them, or {advice}",
                    names.join(" or ")
                ))
            }
        }
    }

    /// A problem for each function that was given for a type that no custom resource can have.
    pub fn misnamed_functions(&self) -> impl Iterator<Item = Problem> {
        let misnamed = self.functions.keys().filter(|type_name| !custom::is_valid_type(type_name));
        misnamed.map(|type_name| {
            Problem::general(format!("a function is given for {type_name}, but {}", custom::TYPE_SYNTAX))
        })
    }

    /// Why nothing stands behind the resource `id`, and what would.
    pub fn why_unbacked(&self, type_name: &str, id: &str) -> String {
        let cause = match self.function(type_name) {
            Err(cause) if custom::is_valid_type(type_name) => cause,
            Err(syntax) if custom::name_of(type_name).is_some() => {
                return format!("Template format error: {syntax}");
            }
            _ => format!(
                "Template format error: Unrecognized resource types: [{type_name}]; add its handler with --type"
            ),
        };
        format!("{cause}, or stand in for it with --mock {id}=VALUE or --mock-others")
    }

    /// A problem for each type that one of these instances needs a handler or a function for, and that has none.
    ///
    /// Each instance comes with its logical id.
    pub fn missing_handlers<'i>(
        &self,
        instances: impl IntoIterator<Item = (&'i String, &'i Instance)>,
    ) -> Vec<Problem> {
        let mut first_by_type = BTreeMap::new();
        for (id, instance) in instances {
            let type_name = &instance.type_name;
            let message = match instance.backing {
                Backing::Handler if self.get(type_name).is_none() => format!(
                    "the stack's resource {id} has the type {type_name}, for which \
                     there is no handler; add one with --type"
                ),
                Backing::Custom => match self.function(type_name) {
                    Ok(_) => continue,
                    Err(cause) => format!("the stack has the custom resource {id}, but {cause}"),
                },
                _ => continue,
            };
            first_by_type.entry(type_name).or_insert(Problem::general(message));
        }
        first_by_type.into_values().collect()
    }
}
