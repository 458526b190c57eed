//! A fault in a template, before it is given a file and a line.

use std::fmt;

/// A fault at a JSON pointer into a template.
#[derive(Clone)]
pub(crate) struct Flaw {
    pub pointer: String,
    pub message: String,
}

impl Flaw {
    pub fn new(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), message: message.into() }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.pointer, self.message)
    }
}
