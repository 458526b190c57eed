//! How an account has set a hook up: whether it runs, for what, and what its failure does.
//!
//! A key that is not known is an error, since a mistyped filter or mode would change what is checked.

use std::fmt;

use cfn_schema::{CHANGE_SET, HookAction, STACK};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wildmatch::WildMatch;

const WRAPPER: &str = "CloudFormationConfiguration";
const OPERATIONS: [&str; 4] = ["RESOURCE", STACK, CHANGE_SET, "CLOUD_CONTROL"];
const INVOCATION_POINT: &str = "PRE_PROVISION";

/// What a stack does if a hook fails. It prints and serialises as `FAIL` or `WARN`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum FailureMode {
    /// It stops, and rolls back.
    #[default]
    Fail,
    /// It goes on.
    Warn,
}

impl fmt::Display for FailureMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The content of `HookConfiguration`.
#[derive(Deserialize)]
#[serde(default, rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Activation {
    #[serde(alias = "TargetStacks")]
    hook_invocation_status: Switch,
    pub failure_mode: FailureMode,
    target_operations: Vec<String>,
    target_filters: TargetFilters,
    stack_filters: StackFilters,
    pub properties: Value,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Switch {
    #[serde(alias = "ALL")]
    Enabled,
    #[serde(alias = "NONE")]
    Disabled,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct TargetFilters {
    target_names: Option<Vec<String>>,
    actions: Option<Vec<String>>,
    invocation_points: Option<Vec<String>>,
    targets: Option<Vec<TargetFilter>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct TargetFilter {
    target_name: String,
    action: String,
    invocation_point: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase", deny_unknown_fields)]
struct StackFilters {
    filtering_criteria: Criteria,
    stack_names: Option<Lists>,
    stack_roles: Option<Lists>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Criteria {
    #[default]
    All,
    Any,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct Lists {
    include: Option<Vec<String>>,
    #[serde(default)]
    exclude: Vec<String>,
}

/// The entry of `TargetOperations` under which a stack calls a hook for this target.
pub(super) fn operation_of(target_name: &str) -> &str {
    if [STACK, CHANGE_SET].contains(&target_name) { target_name } else { "RESOURCE" }
}

fn matches_any(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new(pattern).matches(text))
}

/// A list that is not given admits everything.
fn admits(list: &Option<Vec<String>>, text: &str) -> bool {
    list.as_ref().is_none_or(|patterns| matches_any(patterns, text))
}

impl Default for Activation {
    fn default() -> Self {
        Self {
            hook_invocation_status: Switch::Enabled,
            failure_mode: FailureMode::Fail,
            target_operations: OPERATIONS.map(String::from).into(),
            target_filters: TargetFilters::default(),
            stack_filters: StackFilters::default(),
            properties: json!({}),
        }
    }
}

impl Activation {
    /// Reads the whole document, or one that is only the `Properties`. No setting's name may begin like the wrapper's.
    pub fn read(mut configuration: Value) -> Result<Self, String> {
        let Some(wrapped) = configuration.get_mut(WRAPPER) else {
            if configuration.get("HookConfiguration").is_some() {
                return Err(format!("/HookConfiguration belongs within {WRAPPER}"));
            }
            let properties = if configuration.is_null() { json!({}) } else { configuration };
            return Ok(Self { properties, ..Self::default() });
        };
        let place = format!("/{WRAPPER}/HookConfiguration");
        let Some(inner @ Value::Object(_)) = wrapped.get_mut("HookConfiguration").map(Value::take) else {
            return Err(format!("{place} is missing, or is not an object"));
        };
        let mut activation: Self =
            serde_json::from_value(inner).map_err(|error| format!("{place}: {error}"))?;
        activation.target_filters.capitalize_actions();
        activation.check().map_err(|fault| format!("{place}/{fault}"))?;
        Ok(activation)
    }

    /// Finds what could only ever switch the hook off.
    fn check(&self) -> Result<(), String> {
        let operations = &self.target_operations;
        if operations.is_empty()
            || !operations.iter().all(|operation| OPERATIONS.contains(&operation.as_str()))
        {
            return Err(format!("TargetOperations: list some of {}", OPERATIONS.join(", ")));
        }
        self.target_filters.check().map_err(|fault| format!("TargetFilters: {fault}"))?;
        let stack_lists = [&self.stack_filters.stack_names, &self.stack_filters.stack_roles];
        if stack_lists.into_iter().flatten().any(|lists| lists.include.as_ref().is_some_and(Vec::is_empty)) {
            return Err("StackFilters: `Include` is empty".into());
        }
        Ok(())
    }

    pub fn admits(&self, action: HookAction, target_name: &str, stack_name: &str) -> bool {
        self.hook_invocation_status == Switch::Enabled
            && self.target_operations.iter().any(|operation| operation == operation_of(target_name))
            && self.target_filters.admits(&action.to_string(), target_name)
            && self.stack_filters.admits(stack_name)
    }
}

impl TargetFilters {
    /// An example in AWS's guide writes `Create`.
    fn capitalize_actions(&mut self) {
        let of_targets = self.targets.iter_mut().flatten().map(|target| &mut target.action);
        for action in self.actions.iter_mut().flatten().chain(of_targets) {
            action.make_ascii_uppercase();
        }
    }

    fn check(&self) -> Result<(), &'static str> {
        let lists = [&self.target_names, &self.actions, &self.invocation_points];
        let targets = self.targets.as_deref().unwrap_or_default();
        if self.targets.is_some() && lists.iter().any(|list| list.is_some()) {
            return Err("give either `Targets` or the three lists");
        }
        if lists.into_iter().flatten().any(Vec::is_empty) || self.targets.as_ref().is_some_and(Vec::is_empty)
        {
            return Err("a list is empty");
        }

        let is_action =
            |text: &String| HookAction::all().any(|action| WildMatch::new(text).matches(&action.to_string()));
        let mut actions = self.actions.iter().flatten().chain(targets.iter().map(|target| &target.action));
        if !actions.all(is_action) {
            return Err("an action is CREATE, UPDATE or DELETE");
        }
        let mut points = self
            .invocation_points
            .iter()
            .flatten()
            .chain(targets.iter().map(|target| &target.invocation_point));
        if !points.all(|point| WildMatch::new(point).matches(INVOCATION_POINT)) {
            return Err("the only invocation point is PRE_PROVISION");
        }
        Ok(())
    }

    fn admits(&self, action: &str, target_name: &str) -> bool {
        let is_this = |target: &TargetFilter| {
            WildMatch::new(&target.target_name).matches(target_name)
                && WildMatch::new(&target.action).matches(action)
        };
        admits(&self.target_names, target_name)
            && admits(&self.actions, action)
            && self.targets.as_ref().is_none_or(|targets| targets.iter().any(is_this))
    }
}

impl StackFilters {
    /// A local stack has no role. So no list of roles includes it, and none excludes it.
    fn admits(&self, stack_name: &str) -> bool {
        if self.stack_names.as_ref().is_some_and(|names| matches_any(&names.exclude, stack_name)) {
            return false;
        }
        let by_name = self.stack_names.as_ref().map(|names| admits(&names.include, stack_name));
        let by_role = self.stack_roles.as_ref().map(|roles| roles.include.is_none());
        let verdicts: Vec<bool> = by_name.into_iter().chain(by_role).collect();
        match self.filtering_criteria {
            Criteria::All => !verdicts.contains(&false),
            Criteria::Any => verdicts.is_empty() || verdicts.contains(&true),
        }
    }
}
