//! Says where in a tree of stacks some work is done, and whether it is part of a rollback.
//!
//! Both are fixed when the work starts, and are handed down to every step of it.

use std::fmt;

/// Whether work goes towards a new template, undoes a deployment, or deletes a stack at the user's wish.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Rollback,
    Deletion,
}

/// A stack that is being worked on.
#[derive(Clone)]
pub(crate) struct Place {
    /// The stack's id.
    pub stack: String,
    /// The logical ids of the nested stacks on the way to it, each followed by `/`.
    pub path: String,
    pub direction: Direction,
}

/// A logical resource that is being worked on. It prints as `Network/Vpc (Type::Name)`.
#[derive(Clone)]
pub(crate) struct Site {
    pub place: Place,
    /// The logical id.
    pub id: String,
    pub type_name: String,
}

impl Place {
    /// The stack at which a command starts.
    pub fn top(stack: &str, direction: Direction) -> Self {
        Self { stack: stack.into(), path: String::new(), direction }
    }

    /// The stack with the id `stack`, which is nested in this one under `logical_id`.
    pub fn nested(&self, logical_id: &str, stack: &str) -> Self {
        Self { stack: stack.into(), path: format!("{}{logical_id}/", self.path), direction: self.direction }
    }

    /// A resource of this stack.
    pub fn site(&self, id: &str, type_name: &str) -> Site {
        Site { place: self.clone(), id: id.into(), type_name: type_name.into() }
    }

    pub fn is_rollback(&self) -> bool {
        self.direction == Direction::Rollback
    }
}

impl Site {
    /// Its logical id, after those of the nested stacks on the way to it.
    pub fn path(&self) -> String {
        format!("{}{}", self.place.path, self.id)
    }

    /// The id of its stack.
    pub fn stack(&self) -> &str {
        &self.place.stack
    }

    pub fn is_rollback(&self) -> bool {
        self.place.is_rollback()
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.path(), self.type_name)
    }
}
