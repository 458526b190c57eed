//! Collects what the lint finds, in order, and places each problem in the file that has it.

use crate::load::document::Bundle;
use crate::load::error::{Problem, ProblemKind};

/// The problems so far.
pub(super) struct Report<'b> {
    bundle: &'b Bundle,
    problems: Vec<Problem>,
}

impl<'b> Report<'b> {
    pub fn new(bundle: &'b Bundle) -> Self {
        Self { bundle, problems: Vec::new() }
    }

    /// Adds a problem at a pointer into the bundle.
    pub fn add(&mut self, kind: ProblemKind, pointer: &str, message: &str, remedy: &str) {
        self.problems.push(self.bundle.problem(kind, pointer, message, remedy));
    }

    /// Adds something that the registry would refuse.
    pub fn invalid(&mut self, pointer: &str, message: &str, remedy: &str) {
        self.add(ProblemKind::Invalid, pointer, message, remedy);
    }

    /// Adds something that is allowed, but probably not meant.
    pub fn advice(&mut self, pointer: &str, message: &str, remedy: &str) {
        self.add(ProblemKind::Advice, pointer, message, remedy);
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.problems
    }
}
