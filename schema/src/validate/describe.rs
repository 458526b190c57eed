//! Puts faults into words, each at its pointer.
//!
//! Several branches can share one list of faults. Each list is described once, or the text would grow
//! exponentially with the depth of the value.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::verdict::{Fault, Faults, Place};
use crate::violation::Violations;
use crate::{Violation, child_pointer};

/// How many reasons the message for a union spells out.
const REASONS: usize = 12;

/// Adds the faults to `violations`, except at the pointers that recasting has already reported.
pub(super) fn add_violations(faults: &Faults, violations: &mut Violations) {
    let recast = violations.listed().iter().map(|violation| violation.pointer.clone()).collect();
    let mut listing = Listing { violations, recast, said: HashSet::new(), walk: Walk::default() };
    listing.faults(faults);
}

/// The position of a walk over faults.
#[derive(Default)]
struct Walk {
    pointer: String,
    /// How many keys and indices the pointer has.
    depth: usize,
    /// Whether the faults are those of the pointer's last key, and not of the value under it.
    is_at_key: bool,
    /// The address of each list of faults that has been described.
    visited: HashSet<usize>,
}

/// What [`Walk::leave`] goes back to.
struct Mark {
    length: usize,
    depth: usize,
    is_at_key: bool,
}

impl Walk {
    fn is_first_visit(&mut self, faults: &Faults) -> bool {
        self.visited.insert(std::ptr::from_ref(faults).addr())
    }

    /// Moves to `place`, and returns the way back.
    fn enter(&mut self, place: Place) -> Mark {
        let mark = Mark { length: self.pointer.len(), depth: self.depth, is_at_key: self.is_at_key };
        let segment = match place {
            Place::SameValue => return mark,
            Place::Property(key) | Place::Key(key) => child_pointer("", key),
            Place::Item(index) => child_pointer("", index),
        };
        self.pointer += &segment;
        self.depth += 1;
        self.is_at_key = matches!(place, Place::Key(_));
        mark
    }

    fn leave(&mut self, mark: Mark) {
        self.pointer.truncate(mark.length);
        self.depth = mark.depth;
        self.is_at_key = mark.is_at_key;
    }

    /// A new walk from the same position.
    fn fork(&self) -> Self {
        Self { pointer: self.pointer.clone(), visited: HashSet::new(), ..*self }
    }

    fn invalid(&self, message: &str) -> Violation {
        let subject = if self.is_at_key { "this key " } else { "" };
        Violation::invalid(self.pointer.clone(), format!("{subject}{message}"))
    }

    /// The violation for a fault that holds no others.
    fn violation(&self, fault: &Fault) -> Option<Violation> {
        Some(match fault {
            Fault::Broken(assertion) => self.invalid(&assertion.complaint()),
            Fault::Mismatch(pattern) => self.invalid(&format!("does not match the pattern {pattern}")),
            Fault::Missing(name) => Violation::missing(child_pointer(&self.pointer, name)),
            Fault::Undeclared(key) => Violation::undeclared(child_pointer(&self.pointer, key)),
            Fault::Plain(message) => self.invalid(message),
            Fault::Within(..) | Fault::NoAlternative(_) => return None,
        })
    }
}

/// The branches of a union whose `const` and `enum` values match. The others were not meant.
fn meant<'f, 'a>(branches: &'f [Rc<Faults<'a>>]) -> Vec<&'f Faults<'a>> {
    branches.iter().map(Rc::as_ref).filter(|branch| !branch.has_other_tag).collect()
}

/// A walk that lists every fault.
struct Listing<'v> {
    violations: &'v mut Violations,
    /// The pointers that recasting has reported.
    recast: HashSet<String>,
    /// The text of each violation so far, since several subschemas can find the same fault.
    said: HashSet<String>,
    walk: Walk,
}

impl Listing<'_> {
    fn faults(&mut self, faults: &Faults) {
        if !self.walk.is_first_visit(faults) {
            return;
        }
        for fault in &faults.list {
            if self.violations.has_overflowed() {
                return;
            }
            match fault {
                Fault::Within(place, inner) => {
                    let mark = self.walk.enter(*place);
                    self.faults(inner);
                    self.walk.leave(mark);
                }
                Fault::NoAlternative(branches) => match meant(branches)[..] {
                    [only] => self.faults(only),
                    _ => self.add(no_alternative(branches, &self.walk)),
                },
                single => {
                    if let Some(violation) = self.walk.violation(single) {
                        self.add(violation);
                    }
                }
            }
        }
    }

    fn add(&mut self, violation: Violation) {
        if !self.recast.contains(&violation.pointer) && self.said.insert(violation.to_string()) {
            self.violations.add(violation.kind, || violation);
        }
    }
}

/// One violation for a union in which no single branch was clearly meant.
fn no_alternative(branches: &[Rc<Faults>], walk: &Walk) -> Violation {
    let mut reasons = Reasons { deepest: BTreeSet::new(), walk: walk.fork() };
    reasons.union(branches);
    let texts: BTreeSet<_> = reasons.deepest.into_iter().map(|(_, text)| text).collect();
    let texts = Vec::from_iter(texts).join(", or ");
    walk.invalid(&format!("fits none of the schema's alternatives ({texts})"))
}

/// A walk that takes one fault from each branch of a union, and of the unions in those.
struct Reasons {
    /// The further in a branch got, the more likely it was meant. So the deepest reasons are kept.
    deepest: BTreeSet<(Reverse<usize>, String)>,
    walk: Walk,
}

impl Reasons {
    fn union(&mut self, branches: &[Rc<Faults>]) {
        let meant = meant(branches);
        // If every branch wants another tag, those tags are the reasons.
        if meant.is_empty() {
            for branch in branches {
                self.first_fault(branch, true);
            }
        }
        for branch in meant {
            self.first_fault(branch, false);
        }
    }

    /// Keeps the first fault as a reason, or the first unmet `const` or `enum` if `wants_tag`.
    fn first_fault(&mut self, faults: &Faults, wants_tag: bool) {
        if !self.walk.is_first_visit(faults) {
            return;
        }
        match faults.list.iter().find(|fault| !wants_tag || fault.is_other_tag()) {
            Some(Fault::Within(place, inner)) => {
                let mark = self.walk.enter(*place);
                self.first_fault(inner, wants_tag);
                self.walk.leave(mark);
            }
            Some(Fault::NoAlternative(branches)) => self.union(branches),
            Some(single) => self.keep(single),
            None => {}
        }
    }

    /// Adds a reason, and drops the shallowest if there are too many.
    fn keep(&mut self, fault: &Fault) {
        let rank = Reverse(self.walk.depth);
        let is_full = self.deepest.len() == REASONS;
        if is_full && self.deepest.last().is_some_and(|(shallowest, _)| rank >= *shallowest) {
            return;
        }
        if let Some(violation) = self.walk.violation(fault) {
            self.deepest.insert((rank, violation.to_string()));
        }
        if self.deepest.len() > REASONS {
            self.deepest.pop_last();
        }
    }
}
