//! Parameters: their declarations, and the values given for them. No message quotes a value.

use std::collections::{BTreeMap, HashMap};

use cfn_schema::{Pattern, PatternBudget, child_pointer, scalar_text};
use serde_json::Value;

use super::{Evaluator, Flaw, Template, UNKNOWN};
use crate::secrets::Secrecy;

const MAX_VALUE_BYTES: usize = 4096;
const BOUNDS: [&str; 4] = ["MinLength", "MaxLength", "MinValue", "MaxValue"];
pub(super) const KEYS: [&str; 11] = [
    "Type",
    "Default",
    "Description",
    "NoEcho",
    "AllowedValues",
    "AllowedPattern",
    "MinLength",
    "MaxLength",
    "MinValue",
    "MaxValue",
    "ConstraintDescription",
];

pub(crate) fn is_no_echo(declared: &Value) -> bool {
    scalar_text(&declared["NoEcho"]).is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
}

pub(crate) fn no_echo_parameters(template: &Value) -> impl Iterator<Item = &String> {
    let declarations = template["Parameters"].as_object().into_iter().flatten();
    declarations.filter(|(_, declared)| is_no_echo(declared)).map(|(name, _)| name)
}

/// The items of a value, if the parameter is a list.
pub(super) fn items<'v>(declared: &Value, value: &'v str) -> Option<Vec<&'v str>> {
    let kind = declared["Type"].as_str()?;
    (kind == "CommaDelimitedList" || kind.starts_with("List<"))
        .then(|| value.split(',').map(str::trim).collect())
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

pub(super) fn check_declaration(pointer: &str, declared: &Value) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let mut flaw = |key: &str, message: String| flaws.push(Flaw::new(child_pointer(pointer, key), message));
    match declared["Type"].as_str() {
        None => {
            flaw("Type", "Template format error: Every Parameters object must contain a Type member.".into())
        }
        Some(kind) => {
            let item = kind.strip_prefix("List<").and_then(|rest| rest.strip_suffix('>')).unwrap_or(kind);
            let is_aws_id = item.starts_with("AWS::EC2::") || item.starts_with("AWS::Route53::");
            if !is_aws_id && !["String", "Number", "CommaDelimitedList"].contains(&item) {
                flaw("Type", format!("the parameter type '{kind}' is not supported in local stacks"));
            }
        }
    }
    for (key, value) in declared.as_object().into_iter().flatten() {
        let text = scalar_text(value);
        let (fits, expected) = match key.as_str() {
            "AllowedValues" => (value.is_array(), "a list"),
            "Default" | "AllowedPattern" => (text.is_some(), "a string"),
            "NoEcho" => {
                (text.is_some_and(|flag| flag.to_lowercase().parse::<bool>().is_ok()), "true or false")
            }
            bound if BOUNDS.contains(&bound) => {
                (text.is_some_and(|text| number(&text).is_some()), "a number")
            }
            _ => continue,
        };
        if !fits {
            flaw(key, format!("Template format error: {key} must be {expected}"));
        }
    }
    flaws
}

/// The checks against an `AllowedPattern` of one evaluator, nested stacks included.
#[derive(Default)]
pub(super) struct AllowedPatterns {
    budget: PatternBudget,
    /// The outcome for a pattern and a parameter's items, since many nested stacks can share a template.
    outcomes: HashMap<(String, Vec<String>), Option<bool>>,
}

impl AllowedPatterns {
    /// `None` if the pattern cannot be compiled. An item that the budget leaves undecided passes.
    fn matches_whole(&mut self, pattern: &str, items: &[&str]) -> Option<bool> {
        let check = (pattern.to_owned(), items.iter().map(|item| (*item).to_owned()).collect());
        *self.outcomes.entry(check).or_insert_with(|| {
            let pattern = Pattern::new(&format!(r"^(?:{pattern})\z")).ok()?;
            Some(items.iter().all(|item| pattern.search(item, &mut self.budget).unwrap_or(true)))
        })
    }
}

/// Each constraint that `value` breaks, in words that follow "Parameter 'Name'".
fn broken_constraints(declared: &Value, value: &str, patterns: &mut AllowedPatterns) -> Vec<String> {
    let items = items(declared, value).unwrap_or(vec![value]);
    let mut broken = Vec::new();
    if value.len() > MAX_VALUE_BYTES {
        return vec![format!("must be at most {MAX_VALUE_BYTES} bytes long")];
    }
    let is_numeric = declared["Type"] == "Number" || declared["Type"] == "List<Number>";
    if is_numeric && items.iter().any(|item| number(item).is_none()) {
        broken.push("must be a number".into());
    }
    if let Some(allowed) = declared["AllowedValues"].as_array() {
        let allowed: Vec<_> = allowed.iter().filter_map(scalar_text).collect();
        if !items.iter().all(|item| allowed.iter().any(|one| one == item)) {
            let listed =
                if is_no_echo(declared) { String::new() } else { format!(" [{}]", allowed.join(", ")) };
            broken.push(format!("must be one of AllowedValues{listed}"));
        }
    }
    if let Some(pattern) = scalar_text(&declared["AllowedPattern"]) {
        match patterns.matches_whole(&pattern, &items) {
            Some(true) => {}
            Some(false) => broken.push(format!("must match pattern {pattern}")),
            None => broken.push(format!("has an AllowedPattern that is invalid or not supported: {pattern}")),
        }
    }
    for key in BOUNDS {
        let Some(bound) = scalar_text(&declared[key]).and_then(|text| number(&text)) else { continue };
        let measure = |item: &&str| {
            if key.ends_with("Length") { Some(item.chars().count() as f64) } else { number(item) }
        };
        if items
            .iter()
            .filter_map(measure)
            .any(|size| if key.starts_with("Min") { size < bound } else { size > bound })
        {
            broken.push(match key {
                "MinLength" => format!("must contain at least {bound} characters"),
                "MaxLength" => format!("must contain at most {bound} characters"),
                "MinValue" => format!("must be a number not less than {bound}"),
                _ => format!("must be a number not greater than {bound}"),
            });
        }
    }
    broken
}

impl Template {
    /// The value of every parameter. One that is missing or invalid is reported, and unknown.
    pub(super) fn bind(
        &self,
        given: &BTreeMap<String, String>,
        evaluator: &mut Evaluator,
    ) -> BTreeMap<String, String> {
        let Evaluator { secrets, flaws, allowed_patterns, .. } = evaluator;
        let declarations = &self.value["Parameters"];
        for name in given.keys().filter(|name| declarations.get(name).is_none()) {
            flaws
                .push(Flaw::new("/Parameters", format!("Parameters: [{name}] do not exist in the template")));
        }
        let mut values = BTreeMap::new();
        for (name, declared) in declarations.as_object().into_iter().flatten() {
            let pointer = child_pointer("/Parameters", name);
            let mut value = given.get(name).cloned().or(scalar_text(&declared["Default"]).map(String::from));
            if value.is_none() {
                flaws.push(Flaw::new(&pointer, format!("Parameters: [{name}] must have values")));
            }
            if let Some(text) = value.as_deref().filter(|text| *text != UNKNOWN) {
                if is_no_echo(declared) {
                    let parts = items(declared, text).unwrap_or_default();
                    parts.into_iter().chain([text]).for_each(|part| secrets.add(part, Secrecy::NoEcho));
                }
                let broken = broken_constraints(declared, text, allowed_patterns);
                if !broken.is_empty() {
                    let advice = declared["ConstraintDescription"].as_str().map(|text| format!(": {text}"));
                    let message =
                        format!("Parameter '{name}' {}{}", broken.join(", and "), advice.unwrap_or_default());
                    flaws.push(Flaw::new(pointer, message));
                    value = None;
                }
            }
            values.insert(name.clone(), value.unwrap_or(UNKNOWN.into()));
        }
        values
    }
}
