//! Holds a parameter's value to the constraints of its declaration.
//!
//! Each constraint applies to every item of a list. The time that patterns take is bounded.

use std::collections::HashMap;

use cfn_schema::{Pattern, PatternBudget, scalar_text};
use serde_json::Value;

use super::declaration::{self, is_no_echo, number};

const MAX_VALUE_BYTES: usize = 4096;

/// The checks against an `AllowedPattern` in one pass over a template and its nested ones.
#[derive(Default)]
pub(in crate::template) struct AllowedPatterns {
    budget: PatternBudget,
    /// The outcome for a pattern and a parameter's items, since many nested stacks can share a template.
    outcomes: HashMap<(String, Vec<String>), Option<bool>>,
}

impl AllowedPatterns {
    /// `None` if the pattern cannot be compiled. An item that the budget leaves undecided passes.
    fn match_whole(&mut self, pattern: &str, items: &[&str]) -> Option<bool> {
        let owned_items = items.iter().map(|item| (*item).to_owned()).collect();
        *self.outcomes.entry((pattern.to_owned(), owned_items)).or_insert_with(|| {
            let anchored = Pattern::new(&format!(r"^(?:{pattern})\z")).ok()?;
            Some(items.iter().all(|item| anchored.search(item, &mut self.budget).unwrap_or(true)))
        })
    }
}

/// Each constraint that `value` breaks, in words that follow "Parameter 'Name'".
pub(super) fn broken(declared: &Value, value: &str, patterns: &mut AllowedPatterns) -> Vec<String> {
    if value.len() > MAX_VALUE_BYTES {
        return vec![format!("must be at most {MAX_VALUE_BYTES} bytes long")];
    }
    let items = declaration::items(declared, value).unwrap_or(vec![value]);

    let mut broken = Vec::new();
    let is_numeric = declared["Type"] == "Number" || declared["Type"] == "List<Number>";
    if is_numeric && items.iter().any(|item| number(item).is_none()) {
        broken.push("must be a number".into());
    }
    broken.extend(broken_allowed_values(declared, &items));
    broken.extend(broken_pattern(declared, &items, patterns));
    broken.extend(broken_bounds(declared, &items));
    broken
}

fn broken_allowed_values(declared: &Value, items: &[&str]) -> Option<String> {
    let allowed: Vec<_> = declared["AllowedValues"].as_array()?.iter().filter_map(scalar_text).collect();
    if items.iter().all(|item| allowed.iter().any(|one| one == item)) {
        None
    } else if is_no_echo(declared) {
        // The values that a secret may have are secrets too.
        Some("must be one of AllowedValues".into())
    } else {
        Some(format!("must be one of AllowedValues [{}]", allowed.join(", ")))
    }
}

fn broken_pattern(declared: &Value, items: &[&str], patterns: &mut AllowedPatterns) -> Option<String> {
    let pattern = scalar_text(&declared["AllowedPattern"])?;
    match patterns.match_whole(&pattern, items) {
        Some(true) => None,
        Some(false) => Some(format!("must match pattern {pattern}")),
        None => Some(format!("has an AllowedPattern that is invalid or not supported: {pattern}")),
    }
}

fn broken_bounds(declared: &Value, items: &[&str]) -> Vec<String> {
    let bound = |key: &str| number(&scalar_text(&declared[key])?);
    let lengths = || items.iter().map(|item| item.chars().count() as f64);
    let numbers = || items.iter().filter_map(|item| number(item));

    let mut broken = Vec::new();
    if let Some(least) = bound("MinLength")
        && lengths().any(|length| length < least)
    {
        broken.push(format!("must contain at least {least} characters"));
    }
    if let Some(most) = bound("MaxLength")
        && lengths().any(|length| length > most)
    {
        broken.push(format!("must contain at most {most} characters"));
    }
    if let Some(least) = bound("MinValue")
        && numbers().any(|number| number < least)
    {
        broken.push(format!("must be a number not less than {least}"));
    }
    if let Some(most) = bound("MaxValue")
        && numbers().any(|number| number > most)
    {
        broken.push(format!("must be a number not greater than {most}"));
    }
    broken
}
