//! Estimates how large and how deep a value is once its aliases are expanded.
//!
//! The estimate grows as a file is read, so a few lines that stand for gigabytes are refused before any of
//! that memory is spent.

use serde_json::Value;

/// What an object takes for its first few entries. serde_json's map reserves room for eleven at once.
const OBJECT_BYTES: usize = 640;

/// What a node takes once its aliases are expanded.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// About its memory as a [`Value`].
    pub bytes: usize,
    /// How many arrays and objects lie within each other.
    pub levels: usize,
}

impl Extent {
    pub const ARRAY: Self = Self { bytes: size_of::<Value>(), levels: 1 };
    pub const OBJECT: Self = Self { bytes: size_of::<Value>() + OBJECT_BYTES, levels: 1 };

    pub fn of_scalar(value: &Value) -> Self {
        Self { bytes: size_of::<Value>() + value.as_str().map_or(0, str::len), levels: 0 }
    }

    pub fn add_item(&mut self, item: Self) {
        self.bytes += item.bytes;
        self.levels = self.levels.max(item.levels + 1);
    }

    pub fn add_entry(&mut self, key: &str, value: Self) {
        self.bytes += size_of::<String>() + key.len();
        self.add_item(value);
    }
}
