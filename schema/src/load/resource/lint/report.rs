//! Collects what the lint finds, in order, and places each problem in the file that has it.

use super::scrutiny::Scrutiny;
use crate::load::document::Bundle;
use crate::load::error::{Problem, ProblemKind};

/// The problems so far, in a part of the schema that the registry checks with one [`Scrutiny`].
pub(super) struct Report<'b> {
    bundle: &'b Bundle,
    scrutiny: Scrutiny,
    problems: Vec<Problem>,
}

impl<'b> Report<'b> {
    pub fn new(bundle: &'b Bundle, scrutiny: Scrutiny) -> Self {
        Self { bundle, scrutiny, problems: Vec::new() }
    }

    /// Adds a problem at a pointer into the bundle.
    pub fn add(&mut self, kind: ProblemKind, pointer: &str, message: &str, remedy: &str) {
        self.problems.push(self.bundle.problem(kind, pointer, message, remedy));
    }

    /// Adds a breach of the registry's own rules. Where it does not enforce them, that is only advice.
    pub fn invalid(&mut self, pointer: &str, message: &str, remedy: &str) {
        let kind = match self.scrutiny {
            Scrutiny::Full => ProblemKind::Invalid,
            Scrutiny::Draft7 | Scrutiny::Unchecked => ProblemKind::Advice,
        };
        self.add(kind, pointer, message, remedy);
    }

    /// Adds a breach of draft 7. Where the registry checks nothing, that is only advice.
    pub fn malformed(&mut self, pointer: &str, message: &str, remedy: &str) {
        let kind = match self.scrutiny {
            Scrutiny::Full | Scrutiny::Draft7 => ProblemKind::Invalid,
            Scrutiny::Unchecked => ProblemKind::Advice,
        };
        self.add(kind, pointer, message, remedy);
    }

    /// Adds something that is allowed, but probably not meant.
    pub fn advice(&mut self, pointer: &str, message: &str, remedy: &str) {
        self.add(ProblemKind::Advice, pointer, message, remedy);
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.problems
    }
}
