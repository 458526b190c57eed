//! Finds what a file's value no longer shows: the keys that are repeated, and the aliases.
//!
//! What is reported is limited in number and in size, however the file is made.

use std::collections::HashSet;

use crate::child_pointer;

use super::node::{Content, Entry, Node};

/// At most this many places of each kind are reported.
const MAX_PLACES: usize = 100;
/// No more of a kind are reported once their pointers have this size together.
const MAX_POINTER_BYTES: usize = 256 * 1024;

/// The first places of each kind, in the order of the file.
#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    /// The pointer and line of each key that repeats an earlier key of its object.
    pub duplicates: Vec<(String, usize)>,
    /// The pointer of each alias.
    pub aliases: Vec<String>,
}

impl Survey {
    pub fn of(root: &Node) -> Self {
        let mut search = Search::default();
        search.visit(root);
        search.found
    }
}

#[derive(Default)]
struct Search {
    /// The pointer of the node being visited. It grows and shrinks in place, since a copy for each child
    /// would take quadratic time under a long key.
    pointer: String,
    found: Survey,
    duplicate_quota: Quota,
    alias_quota: Quota,
}

impl Search {
    fn visit(&mut self, node: &Node) {
        let parent_length = self.pointer.len();
        match &node.content {
            Content::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.pointer += &child_pointer("", index);
                    self.visit(item);
                    self.pointer.truncate(parent_length);
                }
            }
            Content::Object(object) => {
                let mut seen = HashSet::new();
                for Entry { key, node: child, .. } in object.entries() {
                    self.pointer += &child_pointer("", key);
                    let is_repeated = !seen.insert(key);
                    if is_repeated && self.duplicate_quota.admits(&self.pointer) {
                        self.found.duplicates.push((self.pointer.clone(), child.line));
                    }
                    self.visit(child);
                    self.pointer.truncate(parent_length);
                }
            }
            // What an alias stands for is searched where it is written.
            Content::Alias(_) => {
                if self.alias_quota.admits(&self.pointer) {
                    self.found.aliases.push(self.pointer.clone());
                }
            }
            Content::Scalar(_) => {}
        }
    }
}

/// How much has been reported of one kind of place.
#[derive(Default)]
struct Quota {
    places: usize,
    bytes: usize,
}

impl Quota {
    /// Whether there is room for one more pointer. If so, it is counted.
    fn admits(&mut self, pointer: &str) -> bool {
        let has_room = self.places < MAX_PLACES && self.bytes < MAX_POINTER_BYTES;
        if has_room {
            self.places += 1;
            self.bytes += pointer.len();
        }
        has_room
    }
}
