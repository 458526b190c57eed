//! A plan before its secrets are masked, with what the deployment takes over from the checks.

use std::collections::BTreeMap;
use std::sync::Arc;

use cfn_schema::Difference;
use serde_json::{Value, json};

use super::template_diff::Versions;
use super::{Change, ChangeDetail, Plan, TemplateDiff};
use crate::Engine;
use crate::secrets::Secrets;
use crate::state::Tags;
use crate::template::{Evaluator, Loader, Template, UNKNOWN};

const UNKNOWN_SHOWN: &str = "(known after deployment)";

/// The outcome of the checks. Nothing in it is masked until [`Draft::publish`].
#[derive(Default)]
pub(crate) struct Draft {
    pub template: Arc<Template>,
    pub parameters: BTreeMap<String, String>,
    pub tags: Tags,
    pub loader: Loader,
    pub evaluator: Evaluator,
    /// Whether the stacks are already all that the deployment asks for.
    pub is_up_to_date: bool,
    pub warnings: Vec<String>,
    pub changes: Vec<Predicted>,
    pub(super) versions: Vec<Versions>,
}

/// A change whose details are still values.
pub(crate) struct Predicted {
    pub change: Change,
    pub details: Vec<(String, Option<Value>, Option<Value>)>,
    /// The properties of a resource that is added.
    pub added: Option<Value>,
}

impl Predicted {
    pub fn add_differences(&mut self, differences: Vec<Difference>) {
        let detail = |found: Difference| (format!("/Properties{}", found.pointer), found.before, found.after);
        self.details.extend(differences.into_iter().map(detail));
    }

    pub(super) fn compare<T: PartialEq + serde::Serialize>(&mut self, path: &str, before: T, after: T) {
        if before != after {
            self.details.push((path.into(), Some(json!(before)), Some(json!(after))));
        }
    }

    fn publish(&self, secrets: &Secrets) -> Change {
        let shown = |side: &Option<Value>| Some(secrets.show(side.as_ref()?).replace(UNKNOWN, UNKNOWN_SHOWN));
        let detail = |(path, before, after): &(String, _, _)| ChangeDetail {
            path: secrets.mask(path),
            before_value: shown(before),
            after_value: shown(after),
        };
        Change {
            physical_resource_id: self
                .change
                .physical_resource_id
                .as_ref()
                .map(|id| secrets.mask_no_echo(id)),
            details: self.details.iter().map(detail).collect(),
            ..self.change.clone()
        }
    }
}

impl Draft {
    /// Masks only now, since a nested template can declare secret what its parent spells out.
    pub fn publish(&self, engine: &Engine, stack_name: &str) -> Plan {
        let secrets = &self.evaluator.secrets;
        let as_json =
            self.template.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let mut template_diffs = Vec::new();
        for versions in self.versions.iter().filter(|versions| versions.before != versions.after) {
            let stack_path = versions.stack_path.clone();
            match versions.diff(engine, secrets, as_json) {
                Ok(diff) if diff.is_empty() => {}
                Ok(diff) => template_diffs.push(TemplateDiff { stack_path, diff }),
                Err(reason) => engine.warn(secrets, &format!("no template diff for {stack_path}: {reason}")),
            }
        }
        self.warnings.iter().for_each(|warning| engine.warn(secrets, warning));
        let changes = self.changes.iter().map(|predicted| predicted.publish(secrets)).collect();
        Plan { stack_name: stack_name.into(), changes, template_diffs }
    }
}
