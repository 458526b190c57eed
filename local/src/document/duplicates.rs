//! Finds the keys that repeat an earlier key of their object.
//!
//! What is reported is limited in number and in size, however the file is made.

use std::collections::HashSet;

use cfn_schema::child_pointer;

use super::node::{Content, Entry, Node};

/// At most this many repeated keys are reported.
const MAX_DUPLICATES: usize = 100;
/// No more are reported once their pointers have this size together.
const MAX_DUPLICATE_BYTES: usize = 256 * 1024;

/// The pointer and line of the first repeated keys, in the order of the file.
pub(super) fn find(root: &Node) -> Vec<(String, usize)> {
    let mut search = DuplicateSearch::default();
    search.visit(root);
    search.found
}

#[derive(Default)]
struct DuplicateSearch {
    /// The pointer of the node being visited. It grows and shrinks in place, since a copy for each child
    /// would take quadratic time under a long key.
    pointer: String,
    found: Vec<(String, usize)>,
    found_bytes: usize,
}

impl DuplicateSearch {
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
                for Entry { key, node: child } in object.entries() {
                    self.pointer += &child_pointer("", key);
                    if !seen.insert(key) {
                        self.report(child.line);
                    }
                    self.visit(child);
                    self.pointer.truncate(parent_length);
                }
            }
            // What an alias stands for is searched where it is written.
            Content::Scalar(_) | Content::Alias(_) => {}
        }
    }

    fn report(&mut self, line: usize) {
        if self.found.len() < MAX_DUPLICATES && self.found_bytes < MAX_DUPLICATE_BYTES {
            self.found_bytes += self.pointer.len();
            self.found.push((self.pointer.clone(), line));
        }
    }
}
