//! Decides a template's conditions, and holds its parameters to its rules.

use std::collections::BTreeSet;

use serde_json::Value;

use super::bound::Scope;
use crate::template::evaluate::{Bindings, Evaluator};
use crate::template::expression::{Expression, Section};
use crate::template::flaw::Flaw;
use crate::template::order;
use crate::template::partial::Partial;

impl Scope {
    /// Notes a flaw for each assertion that is known to fail.
    pub fn check_rules(&self, evaluator: &mut Evaluator) {
        for rule in &self.template().rules {
            let applies = rule
                .condition
                .as_ref()
                .is_none_or(|condition| self.verdict(condition, evaluator) == Some(true));
            for assertion in rule.assertions.iter().filter(|_| applies) {
                if self.verdict(&assertion.test, evaluator) == Some(false) {
                    let reason = assertion.description.as_deref().unwrap_or("the rule does not hold");
                    let message = format!("Parameter validation failed: assertion error: {reason}");
                    evaluator.flaws().push(Flaw::new(&assertion.pointer, message));
                }
            }
        }
    }

    /// The invented parameters on which any condition depends.
    pub fn invented_in_conditions(&self) -> BTreeSet<&String> {
        self.template().conditions.values().flat_map(|condition| self.invented_in(condition)).collect()
    }

    fn invented_in<'e>(&self, test: &'e Expression) -> Vec<&'e String> {
        let mut found = Vec::new();
        test.walk(&|condition| self.names.holds(condition), &mut |inner| match inner {
            Expression::Parameter(name) if self.names.parameters.invented.contains(name) => found.push(name),
            _ => {}
        });
        found
    }

    /// `None` if it depends on a value that is not known, or that is invented and so proves nothing.
    fn verdict(&self, test: &Expression, evaluator: &mut Evaluator) -> Option<bool> {
        let is_about_invented = !self.invented_in(test).is_empty();
        match evaluator.value(&self.names, test)? {
            Partial::Scalar(Value::Bool(holds)) if !is_about_invented => Some(holds),
            _ => None,
        }
    }
}

/// Evaluates each condition after those that it names.
pub(super) fn decide_conditions(names: &mut Bindings, evaluator: &mut Evaluator) {
    let template = names.template.clone();
    let sorted_names: Vec<&String> = template.conditions.keys().collect();
    let needs: Vec<_> =
        template.conditions.values().map(|condition| conditions_in(condition, &sorted_names)).collect();

    for index in order::sort(Section::Conditions, &sorted_names, &needs, evaluator.flaws()) {
        let name = sorted_names[index];
        if let Some(Partial::Scalar(Value::Bool(holds))) = evaluator.value(names, &template.conditions[name])
        {
            names.conditions.insert(name.clone(), holds);
        }
    }
}

/// The indices in `sorted_names` of the conditions that an expression names.
fn conditions_in(expression: &Expression, sorted_names: &[&String]) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    // No condition is decided yet, so an `Fn::If` may go either way.
    for branch in [true, false] {
        expression.walk(&|_| Some(branch), &mut |inner| {
            let name = match inner {
                Expression::Condition(name) => name,
                Expression::If(choice) => &choice.condition,
                _ => return,
            };
            found.extend(sorted_names.binary_search(&name));
        });
    }
    found
}
