//! Applies the rules to a value, and keeps each fault that it finds.
//!
//! A verdict has three values, because some things cannot be known: whether a pattern matches that was
//! skipped or ran out of steps, or whether `"8"` was meant as a number. Doubt passes up through `oneOf`,
//! `not` and `if` as doubt, and refuses nothing.
//!
//! The cost stays in proportion to the input. A definition is applied to a value once, however many
//! branches lead there.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::assertions::{Assertion, Subject};
use super::patterns::LazyPattern;
use super::rules::{Conditional, Keyword, Rule, Rules};
use super::verdict::{Fault, Findings, Place, Verdict};
use crate::PatternBudget;
use crate::shape::order_of_names;
use crate::violation::Violations;

/// How many subschemas may be open at once. It protects the call stack.
const MAX_DEPTH: usize = 512;
/// The same for a second look at a value that is deeper, on a thread with a stack to match.
const MAX_DEPTH_ON_OWN_STACK: usize = 16_384;
const OWN_STACK_BYTES: usize = MAX_DEPTH_ON_OWN_STACK * 4096;
/// A verdict that took fewer subschemas than this is cheaper to reach again than to keep.
const WORTH_KEEPING: usize = 16;

/// The index of a reference's target, and the address of the subject to which it is applied.
type Application = (usize, usize);

/// Applies one set of rules to the parts of one value.
pub(super) struct Examiner<'a, 'b> {
    rules: &'a Rules,
    budget: &'b mut PatternBudget,
    /// The references that are being followed, innermost last.
    open: Vec<Application>,
    known: HashMap<Application, Verdict<'a>>,
    /// How many more subschemas may be opened within the current one.
    depth_left: usize,
    was_too_deep: bool,
    /// How many subschemas have been applied so far.
    applied: usize,
    /// How many faults of single values have been found so far.
    found: usize,
}

impl<'a, 'b> Examiner<'a, 'b> {
    /// What the rules say of `value`.
    pub fn judge(rules: &'a Rules, value: &'a Value, budget: &mut PatternBudget) -> Verdict<'a> {
        let mut examiner = Examiner::new(rules, budget, MAX_DEPTH);
        let verdict = examiner.verdict(&rules.root, value);
        if examiner.was_too_deep && Self::passes_on_own_stack(rules, value, budget) {
            return Verdict::Unsure;
        }
        verdict
    }

    /// Keeps a valid value from being refused for its depth alone.
    fn passes_on_own_stack(rules: &Rules, value: &Value, budget: &mut PatternBudget) -> bool {
        let passes = || {
            let verdict = Examiner::new(rules, budget, MAX_DEPTH_ON_OWN_STACK).verdict(&rules.root, value);
            !matches!(verdict, Verdict::Fails(_))
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(OWN_STACK_BYTES).spawn_scoped(scope, passes);
            thread.is_ok_and(|thread| thread.join().unwrap_or(false))
        })
    }

    fn new(rules: &'a Rules, budget: &'b mut PatternBudget, max_depth: usize) -> Self {
        Self {
            rules,
            budget,
            open: Vec::new(),
            known: HashMap::new(),
            depth_left: max_depth,
            was_too_deep: false,
            applied: 0,
            found: 0,
        }
    }

    fn verdict(&mut self, rule: &'a Rule, value: &'a Value) -> Verdict<'a> {
        self.apply(rule, Subject::Value(value))
    }

    /// Applies every keyword of one subschema.
    fn apply(&mut self, rule: &'a Rule, subject: Subject<'a>) -> Verdict<'a> {
        self.applied += 1;
        // Most subschemas are a scalar's, and hold. They need no record of findings.
        let holds =
            |keyword: &Keyword| matches!(keyword, Keyword::Assertion(assertion) if assertion.holds(subject));
        if rule.has_only_assertions() && rule.0.iter().all(holds) {
            return Verdict::Fits;
        }
        let mut findings = Findings::default();
        let found_before = self.found;
        if self.depth_left == 0 {
            self.was_too_deep = true;
            self.report(Fault::Plain("is nested too deeply to be checked"), &mut findings);
            return findings.into_verdict();
        }
        self.depth_left -= 1;
        for keyword in &rule.0 {
            self.keyword(keyword, subject, &mut findings);
        }
        self.depth_left += 1;
        if findings.faults.is_empty() {
            // What was found in a branch that was not needed will not be listed.
            self.found = found_before;
        }
        findings.into_verdict()
    }

    fn keyword(&mut self, keyword: &'a Keyword, subject: Subject<'a>, findings: &mut Findings<'a>) {
        match (keyword, subject) {
            (Keyword::Assertion(assertion), _) => self.assert(assertion, subject, findings),
            (Keyword::Pattern(pattern, written), _) => self.pattern(pattern, written, subject, findings),
            (Keyword::Never, _) => self.report(Fault::Plain("the schema allows no value here"), findings),
            (Keyword::Reference(index), _) => findings.add(Place::SameValue, self.follow(*index, subject)),
            (Keyword::AllOf(parts), _) => {
                for part in parts {
                    findings.add(Place::SameValue, self.apply(part, subject));
                }
            }
            (Keyword::AnyOf(branches), _) => self.union(branches, false, subject, findings),
            (Keyword::OneOf(branches), _) => self.union(branches, true, subject, findings),
            (Keyword::Not(forbidden), _) => self.forbid(forbidden, subject, findings),
            (Keyword::If(conditional), _) => {
                findings.add(Place::SameValue, self.conditional(conditional, subject))
            }
            (_, Subject::Value(Value::Array(items))) => self.array(keyword, items, findings),
            (Keyword::Dependency(key, needed), Subject::Value(value)) if value.get(key).is_some() => {
                findings.add(Place::SameValue, self.apply(needed, subject));
            }
            (_, Subject::Value(Value::Object(entries))) => self.object(keyword, entries, findings),
            _ => {}
        }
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
    fn follow(&mut self, index: usize, subject: Subject<'a>) -> Verdict<'a> {
        let application = (index, subject.address());
        if let Some(known) = self.known.get(&application) {
            return known.clone();
        }
        // A definition that comes back to itself on the same value says nothing about it.
        let mut on_same_value = self.open.iter().rev().take_while(|(_, address)| *address == application.1);
        if on_same_value.any(|open| *open == application) {
            return Verdict::Unsure;
        }

        let applied_before = self.applied;
        let found_before = self.found;
        self.open.push(application);
        let verdict = self.apply(&self.rules.targets[index], subject);
        self.open.pop();
        let cost = (self.applied - applied_before) + (self.found - found_before);
        if cost >= WORTH_KEEPING {
            self.known.insert(application, verdict.clone());
        }
        verdict
    }

    fn assert(&mut self, assertion: &'a Assertion, subject: Subject<'a>, findings: &mut Findings<'a>) {
        if assertion.holds(subject) {
            return;
        }
        if assertion.excuses(subject) {
            findings.is_unsure = true;
        } else {
            self.report(Fault::Broken(assertion), findings);
        }
    }

    fn pattern(
        &mut self,
        pattern: &LazyPattern,
        written: &'a str,
        subject: Subject,
        findings: &mut Findings<'a>,
    ) {
        let Some(text) = subject.text() else { return };
        match pattern.search(text, self.budget) {
            Some(true) => {}
            Some(false) => self.report(Fault::Mismatch(written), findings),
            None => findings.is_unsure = true,
        }
    }

    /// Applies a keyword, if it is one for arrays.
    fn array(&mut self, keyword: &'a Keyword, items: &'a [Value], findings: &mut Findings<'a>) {
        match keyword {
            Keyword::Items(first, rest) => {
                let found_before = self.found;
                for (index, item) in items.iter().enumerate() {
                    let Some(rule) = first.get(index).or(rest.as_ref()) else { break };
                    if self.cuts_short(found_before, findings) {
                        break;
                    }
                    findings.add(Place::Item(index), self.verdict(rule, item));
                }
            }
            Keyword::Contains(wanted) => self.contains(wanted, items, findings),
            _ => {}
        }
    }

    fn contains(&mut self, wanted: &'a Rule, items: &'a [Value], findings: &mut Findings<'a>) {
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

    /// Applies a keyword, if it is one for the entries of objects.
    fn object(&mut self, keyword: &'a Keyword, entries: &'a Map<String, Value>, findings: &mut Findings<'a>) {
        match keyword {
            Keyword::Required(names) => {
                for name in names.iter().filter(|name| !entries.contains_key(*name)) {
                    self.report(Fault::Missing(name), findings);
                }
            }
            Keyword::Properties(declared, others) => {
                self.properties(declared, others.as_ref(), entries, findings)
            }
            Keyword::PropertyNames(rule) => {
                let found_before = self.found;
                for key in entries.keys() {
                    if self.cuts_short(found_before, findings) {
                        break;
                    }
                    findings.add(Place::Key(key), self.apply(rule, Subject::Key(key)));
                }
            }
            _ => {}
        }
    }

    fn properties(
        &mut self,
        declared: &'a [(String, Rule)],
        for_others: Option<&'a Rule>,
        entries: &'a Map<String, Value>,
        findings: &mut Findings<'a>,
    ) {
        let mut others = Vec::new();
        // This loop is never cut short, since any declared property may be the tag of a union's branch.
        for (key, value) in entries {
            match (declared.binary_search_by(|(name, _)| order_of_names(name, key)), for_others) {
                (Ok(index), _) => findings.add(Place::Property(key), self.verdict(&declared[index].1, value)),
                (Err(_), Some(rule)) => others.push((key, value, rule)),
                (Err(_), None) => {}
            }
        }
        let found_before = self.found;
        for (key, value, rule) in others {
            if self.cuts_short(found_before, findings) {
                break;
            } else if rule.allows_nothing() {
                self.report(Fault::Undeclared(key), findings);
            } else {
                findings.add(Place::Property(key), self.verdict(rule, value));
            }
        }
    }

    /// Applies `not`.
    fn forbid(&mut self, forbidden: &'a Rule, subject: Subject<'a>, findings: &mut Findings<'a>) {
        match self.apply(forbidden, subject) {
            Verdict::Fits => self.report(Fault::Plain("fits the schema under `not`"), findings),
            Verdict::Unsure => findings.is_unsure = true,
            Verdict::Fails(_) => {}
        }
    }

    /// Applies `anyOf`, or `oneOf` if `is_exclusive`.
    fn union(
        &mut self,
        branches: &'a [Rule],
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
    fn conditional(&mut self, conditional: &'a Conditional, subject: Subject<'a>) -> Verdict<'a> {
        let holds = self.apply(&conditional.condition, subject);
        let mut outcome = |is_met: bool| match if is_met { &conditional.then } else { &conditional.otherwise }
        {
            Some(rule) => self.apply(rule, subject),
            // If only some keys of a map match, their values go unchecked, so nobody knows whether they fit.
            None if conditional.stands_for_map && !is_met => Verdict::Unsure,
            None => Verdict::Fits,
        };
        match holds {
            Verdict::Fits => outcome(true),
            Verdict::Fails(_) => outcome(false),
            Verdict::Unsure => match (outcome(true), outcome(false)) {
                (Verdict::Fits, Verdict::Fits) => Verdict::Fits,
                (Verdict::Fails(faults), Verdict::Fails(_)) => Verdict::Fails(faults),
                _ => Verdict::Unsure,
            },
        }
    }
}
