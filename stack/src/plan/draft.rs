//! A plan before its secrets are masked, with what the deployment takes over from the checks.

use super::inputs::Inputs;
use super::prediction::Prediction;
use super::shapes::{Plan, TemplateDiff};
use super::template_diff::{Notation, Versions};
use crate::error::Problem;
use crate::hooks::Outlook;
use crate::progress::Invention;
use crate::secrets::Secrets;
use crate::state::Uses;
use crate::template::{Loader, Outside};
use crate::types::Types;

/// The outcome of the checks. Nothing in it is masked until [`Draft::publish`].
pub(crate) struct Draft {
    pub inputs: Inputs,
    /// Holds the templates that were checked.
    pub loader: Loader,
    /// The stored secrets, and all that the checks have met.
    pub secrets: Secrets,
    /// Whether the stacks are already all that the deployment asks for.
    pub is_up_to_date: bool,
    /// What the deployment knows of the world when it starts.
    pub outside: Outside,
    /// What the service would refuse. A strict engine refuses it too.
    pub findings: Vec<Problem>,
    pub inventions: Vec<Invention>,
    /// The values from outside that any of its stacks will use, as far as that is known. It has no imports.
    pub planned_uses: Uses,
    /// Whether any resource has a handler or a function.
    pub has_call: bool,
    /// What the plan cannot tell.
    pub warnings: Vec<String>,
    /// In the order of the deployment.
    pub changes: Vec<Prediction>,
    /// What hooks would be asked about each stack of the tree, parents first. Empty if there are no hooks.
    pub outlooks: Vec<Outlook>,
    /// A sentence for each part of the templates that hooks cannot judge here.
    pub hidden_from_hooks: Vec<String>,
    /// For each stack of the tree.
    pub(super) versions: Vec<Versions>,
}

/// A plan, and the warnings to show with it.
pub(crate) struct Published {
    pub plan: Plan,
    pub warnings: Vec<String>,
}

impl Draft {
    /// Makes the public plan.
    ///
    /// Masking waits until now, because a nested template that is checked late can declare secret what its
    /// parent spells out.
    pub fn publish(&self, types: &Types, stack_name: &str) -> Published {
        let mut warnings = Vec::new();
        let mut template_diffs = Vec::new();
        for versions in self.versions.iter().filter(|versions| versions.differ()) {
            let stack_path = versions.stack_path.clone();
            match versions.diff(types, &self.secrets, self.notation()) {
                Ok(diff) if diff.is_empty() => {}
                Ok(diff) => template_diffs.push(TemplateDiff { stack_path, diff }),
                Err(reason) => warnings.push(format!("no template diff for {stack_path}: {reason}")),
            }
        }
        warnings.extend(self.warnings.iter().cloned());

        let changes = self.changes.iter().map(|prediction| prediction.publish(&self.secrets)).collect();
        Published { plan: Plan { stack_name: stack_name.into(), changes, template_diffs }, warnings }
    }

    /// Diffs are in the notation of the root's template.
    fn notation(&self) -> Notation {
        match self.inputs.template.file.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("json") => Notation::Json,
            _ => Notation::Yaml,
        }
    }
}
