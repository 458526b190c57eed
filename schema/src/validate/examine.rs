//! Finds out why jsonschema refused a value, and whether the refusal stands.
//!
//! A verdict has three values, because some things cannot be known: whether a pattern matches that was
//! skipped or ran out of steps, or whether `"8"` was meant as a number. Doubt passes up through `oneOf`,
//! `not` and `if` as doubt, and refuses nothing.
//!
//! The cost stays in proportion to the input. A definition is applied to a value once, however many
//! branches lead there.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::assertions::{Assertions, Subject};
use super::patterns::Patterns;
use super::verdict::{Fault, Findings, Place, Verdict};
use crate::keywords::{self, JAVA_PATTERN};
use crate::violation::Violations;

/// How many subschemas may be open at once. It protects the call stack.
const MAX_DEPTH: usize = 512;
/// A verdict that took fewer subschemas than this is cheaper to reach again than to keep.
const WORTH_KEEPING: usize = 16;

/// Applies the subschemas of one set of constraints to the parts of one model.
pub(super) struct Examiner<'a> {
    constraints: &'a Value,
    patterns: &'a Patterns,
    assertions: Assertions<'a>,
    /// The verdict for a `$ref` and the address of a subject.
    known: HashMap<(&'a str, usize), Verdict<'a>>,
    /// How many subschemas are open.
    depth: usize,
    /// How many subschemas have been applied so far.
    applied: usize,
    /// How many faults of single values have been found so far.
    found: usize,
}

/// The items of an array, and none for anything else.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Examiner<'a> {
    pub fn new(constraints: &'a Value, patterns: &'a Patterns) -> Self {
        let assertions = Assertions::default();
        Self { constraints, patterns, assertions, known: HashMap::new(), depth: 0, applied: 0, found: 0 }
    }

    /// What `schema`, which is a part of the constraints, says of `value`.
    pub fn verdict(&mut self, schema: &'a Value, value: &'a Value) -> Verdict<'a> {
        self.apply(schema, Subject::Value(value))
    }

    /// Applies every keyword of one subschema. Their order here is the order of the faults.
    fn apply(&mut self, schema: &'a Value, subject: Subject<'a>) -> Verdict<'a> {
        let mut findings = Findings::default();
        let found_before = self.found;
        self.applied += 1;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.report(Fault::Plain("is nested too deeply to be checked"), &mut findings);
        } else if schema == false {
            self.report(Fault::Plain("the schema allows no value here"), &mut findings);
        } else if let Some(reference) = schema["$ref"].as_str() {
            findings.add(Place::SameValue, self.follow(reference, subject));
        } else {
            self.assert(schema, subject, &mut findings);
            match subject {
                Subject::Value(Value::Array(items)) => self.array(schema, items, &mut findings),
                Subject::Value(Value::Object(entries)) => {
                    self.object(schema, entries, &mut findings);
                    self.dependencies(schema, entries, subject, &mut findings);
                }
                _ => {}
            }
            self.combinators(schema, subject, &mut findings);
            self.pattern(schema, subject, &mut findings);
        }
        self.depth -= 1;
        if findings.faults.is_empty() {
            // What was found in a branch that was not needed will not be listed.
            self.found = found_before;
        }
        findings.into_verdict()
    }

    /// Records the fault of a single value, and counts it towards the limit of the list.
    fn report(&mut self, fault: Fault<'a>, findings: &mut Findings<'a>) {
        self.found += 1;
        findings.faults.push(fault);
    }

    /// Whether a loop over a value's parts is to stop, having found as much as can be listed.
    fn cuts_short(&self, found_before: usize, findings: &mut Findings) -> bool {
        let has_enough = self.found - found_before >= Violations::MAX_COUNT;
        if has_enough {
            findings.faults.push(Fault::Plain(Violations::OVERFLOW));
        }
        has_enough
    }

    /// Applies what a `$ref` leads to, unless the verdict for this subject is known already.
    fn follow(&mut self, reference: &'a str, subject: Subject<'a>) -> Verdict<'a> {
        let application = (reference, subject.address());
        if let Some(known) = self.known.get(&application) {
            return known.clone();
        }
        let target = reference.strip_prefix('#').and_then(|pointer| self.constraints.pointer(pointer));
        let Some(target) = target else {
            // The loader leaves no dangling `$ref`, so these constraints came from elsewhere. There is nothing
            // to explain the fault with, and jsonschema's refusal is kept.
            let faults = vec![Fault::Plain("may not fit the schema that is referred to here")];
            return Findings { faults, is_unsure: false }.into_verdict();
        };
        // A definition that comes back to itself on the same value says nothing about it.
        self.known.insert(application, Verdict::Unsure);
        let applied_before = self.applied;
        let found_before = self.found;
        let verdict = self.apply(target, subject);
        let cost = (self.applied - applied_before) + (self.found - found_before);
        if cost < WORTH_KEEPING {
            self.known.remove(&application);
        } else {
            self.known.insert(application, verdict.clone());
        }
        verdict
    }

    fn assert(&mut self, schema: &'a Value, subject: Subject<'a>, findings: &mut Findings<'a>) {
        for keyword in keywords::assertions() {
            let Some(expected) = schema.get(keyword) else { continue };
            let Some(assertion) = self.assertions.get(keyword, expected) else { continue };
            if assertion.holds(subject) {
                continue;
            }
            if assertion.excuses(subject) {
                findings.is_unsure = true;
            } else {
                self.report(Fault::Broken(assertion, subject), findings);
            }
        }
    }

    fn pattern(&mut self, schema: &'a Value, subject: Subject<'a>, findings: &mut Findings<'a>) {
        let Some(pair) = schema.get(JAVA_PATTERN) else { return };
        let Some(text) = subject.text() else { return };
        match self.patterns.get(pair).search(text) {
            Some(true) => {}
            Some(false) => self.report(Fault::Mismatch(pair[0].as_str().unwrap_or_default()), findings),
            None => findings.is_unsure = true,
        }
    }

    fn array(&mut self, schema: &'a Value, items: &'a [Value], findings: &mut Findings<'a>) {
        let found_before = self.found;
        for (index, item) in items.iter().enumerate() {
            let rule = match schema.get("items") {
                Some(Value::Array(tuple)) => tuple.get(index).or(schema.get("additionalItems")),
                for_all => for_all,
            };
            let Some(rule) = rule else { break };
            if self.cuts_short(found_before, findings) {
                break;
            }
            findings.add(Place::Item(index), self.verdict(rule, item));
        }
        if let Some(wanted) = schema.get("contains") {
            self.contains(wanted, items, findings);
        }
    }

    fn contains(&mut self, wanted: &'a Value, items: &'a [Value], findings: &mut Findings<'a>) {
        let mut may_contain = false;
        for item in items {
            match self.verdict(wanted, item) {
                Verdict::Fits => return,
                Verdict::Unsure => may_contain = true,
                Verdict::Fails(_) => {}
            }
        }
        if may_contain {
            findings.is_unsure = true;
        } else {
            self.report(Fault::Plain("no item fits the schema under `contains`"), findings);
        }
    }

    fn require(&mut self, names: &'a Value, entries: &Map<String, Value>, findings: &mut Findings<'a>) {
        for name in list(names).iter().filter_map(Value::as_str) {
            if !entries.contains_key(name) {
                self.report(Fault::Missing(name), findings);
            }
        }
    }

    fn object(&mut self, schema: &'a Value, entries: &'a Map<String, Value>, findings: &mut Findings<'a>) {
        self.require(&schema["required"], entries, findings);
        // This loop is never cut short, since any declared property may be the tag of a union's branch.
        for (key, value) in entries {
            if let Some(rule) = schema["properties"].get(key) {
                findings.add(Place::Property(key), self.verdict(rule, value));
            }
        }
        if let Some(rule) = schema.get("additionalProperties") {
            let found_before = self.found;
            for (key, value) in entries.iter().filter(|(key, _)| schema["properties"].get(key).is_none()) {
                if self.cuts_short(found_before, findings) {
                    break;
                } else if rule == false {
                    self.report(Fault::Undeclared(key), findings);
                } else {
                    findings.add(Place::Property(key), self.verdict(rule, value));
                }
            }
        }
        if let Some(rule) = schema.get("propertyNames") {
            let found_before = self.found;
            for key in entries.keys() {
                if self.cuts_short(found_before, findings) {
                    break;
                }
                findings.add(Place::Key(key), self.apply(rule, Subject::Key(key)));
            }
        }
    }

    fn dependencies(
        &mut self,
        schema: &'a Value,
        entries: &Map<String, Value>,
        subject: Subject<'a>,
        findings: &mut Findings<'a>,
    ) {
        let dependencies = schema["dependencies"].as_object().into_iter().flatten();
        for (_, needed) in dependencies.filter(|(key, _)| entries.contains_key(*key)) {
            if needed.is_array() {
                self.require(needed, entries, findings);
            } else {
                findings.add(Place::SameValue, self.apply(needed, subject));
            }
        }
    }

    fn combinators(&mut self, schema: &'a Value, subject: Subject<'a>, findings: &mut Findings<'a>) {
        for part in list(&schema["allOf"]) {
            findings.add(Place::SameValue, self.apply(part, subject));
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(branches) = schema.get(keyword) {
                self.union(list(branches), keyword == "oneOf", subject, findings);
            }
        }
        match schema.get("not").map(|forbidden| self.apply(forbidden, subject)) {
            Some(Verdict::Fits) => self.report(Fault::Plain("fits the schema under `not`"), findings),
            Some(Verdict::Unsure) => findings.is_unsure = true,
            Some(Verdict::Fails(_)) | None => {}
        }
        if let Some(condition) = schema.get("if") {
            findings.add(Place::SameValue, self.conditional(schema, condition, subject));
        }
    }

    /// Applies `anyOf`, or `oneOf` if `is_exclusive`.
    fn union(
        &mut self,
        branches: &'a [Value],
        is_exclusive: bool,
        subject: Subject<'a>,
        findings: &mut Findings<'a>,
    ) {
        let mut fitting = 0;
        let mut is_unsure = false;
        let mut failed = Vec::new();
        for branch in branches {
            match self.apply(branch, subject) {
                Verdict::Fits if !is_exclusive => return,
                Verdict::Fits => fitting += 1,
                Verdict::Unsure => is_unsure = true,
                Verdict::Fails(faults) => failed.push(faults),
            }
        }
        if fitting > 1 {
            self.report(Fault::Plain("fits more than one of the schema's alternatives"), findings);
        } else if is_unsure {
            findings.is_unsure = true;
        } else if fitting == 0 {
            findings.faults.push(Fault::NoAlternative(failed));
        }
    }

    /// Applies `if`, `then` and `else`. Where the condition is in doubt, both outcomes must agree.
    fn conditional(&mut self, schema: &'a Value, condition: &'a Value, subject: Subject<'a>) -> Verdict<'a> {
        // The constraints spell `patternProperties` as a condition on all keys. If only some keys match,
        // their values go unchecked, so nobody knows whether they fit.
        let stands_for_map = condition["propertyNames"].get(JAVA_PATTERN).is_some();
        let holds = self.apply(condition, subject);
        let mut outcome = |keyword| match schema.get(keyword) {
            Some(rule) => self.apply(rule, subject),
            None if stands_for_map && keyword == "else" => Verdict::Unsure,
            None => Verdict::Fits,
        };
        match holds {
            Verdict::Fits => outcome("then"),
            Verdict::Fails(_) => outcome("else"),
            Verdict::Unsure => match (outcome("then"), outcome("else")) {
                (Verdict::Fits, Verdict::Fits) => Verdict::Fits,
                (Verdict::Fails(faults), Verdict::Fails(_)) => Verdict::Fails(faults),
                _ => Verdict::Unsure,
            },
        }
    }
}
