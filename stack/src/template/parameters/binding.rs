//! Gives each parameter of a template its value: the one that was passed, or else its default.
//!
//! A NoEcho value becomes a secret before it is checked, so one that is refused is masked as well.

use std::collections::BTreeMap;

use cfn_schema::{child_pointer, scalar_text};
use serde_json::Value;

use super::constraints::{self, AllowedPatterns};
use super::declaration::{is_no_echo, items};
use crate::secrets::{Secrecy, Secrets};
use crate::template::flaw::Flaw;
use crate::template::partial::Text;

/// The values that are passed to a template, by a user or by its parent stack.
pub(crate) type Arguments = BTreeMap<String, Text>;

/// The arguments of a root stack, which are never unknown.
pub(crate) fn known_arguments(values: BTreeMap<String, String>) -> Arguments {
    values.into_iter().map(|(name, value)| (name, Text::Known(value))).collect()
}

/// The value of each parameter that has a known and valid one. One that is missing or invalid is a flaw.
pub(in crate::template) fn bind(
    declarations: &Value,
    arguments: &Arguments,
    secrets: &mut Secrets,
    patterns: &mut AllowedPatterns,
    flaws: &mut Vec<Flaw>,
) -> BTreeMap<String, String> {
    for name in arguments.keys().filter(|name| declarations.get(name).is_none()) {
        flaws.push(Flaw::new("/Parameters", format!("Parameters: [{name}] do not exist in the template")));
    }

    let mut values = BTreeMap::new();
    for (name, declared) in declarations.as_object().into_iter().flatten() {
        let pointer = child_pointer("/Parameters", name);
        let value = match (arguments.get(name), scalar_text(&declared["Default"])) {
            (Some(Text::Known(passed)), _) => passed.clone(),
            (Some(Text::Unknown), _) => continue,
            (None, Some(default)) => default.into(),
            (None, None) => {
                flaws.push(Flaw::new(pointer, format!("Parameters: [{name}] must have values")));
                continue;
            }
        };
        if is_no_echo(declared) {
            add_secret(secrets, declared, &value);
        }
        let broken = constraints::broken(declared, &value, patterns);
        if broken.is_empty() {
            values.insert(name.clone(), value);
        } else {
            flaws.push(Flaw::new(pointer, refusal(name, declared, &broken)));
        }
    }
    values
}

/// The items of a list are secrets of their own, since `Fn::Select` can take one out.
fn add_secret(secrets: &mut Secrets, declared: &Value, value: &str) {
    for item in items(declared, value).unwrap_or_default() {
        secrets.add(item, Secrecy::NoEcho);
    }
    secrets.add(value, Secrecy::NoEcho);
}

fn refusal(name: &str, declared: &Value, broken: &[String]) -> String {
    let message = format!("Parameter '{name}' {}", broken.join(", and "));
    match declared["ConstraintDescription"].as_str() {
        Some(advice) => format!("{message}: {advice}"),
        None => message,
    }
}
