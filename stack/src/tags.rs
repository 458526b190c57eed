//! A stack's tags, and the service's limits on them.

use std::collections::BTreeMap;

const MAX_TAGS: usize = 50;
const MAX_KEY_CHARACTERS: usize = 128;
const MAX_VALUE_CHARACTERS: usize = 256;

pub(crate) type Tags = BTreeMap<String, String>;

/// A message for each thing that the service would refuse in these tags.
pub(crate) fn tag_faults(tags: &Tags) -> Vec<String> {
    let mut faults = Vec::new();
    for (key, value) in tags {
        let key_fits = (1..=MAX_KEY_CHARACTERS).contains(&key.chars().count());
        let value_fits = value.chars().count() <= MAX_VALUE_CHARACTERS;
        if !key_fits || !value_fits {
            faults.push(format!(
                "the tag '{key}' needs a key of 1 to {MAX_KEY_CHARACTERS} characters and a value of at most \
                 {MAX_VALUE_CHARACTERS}"
            ));
        } else if key.to_lowercase().starts_with("aws:") {
            faults.push(format!("the tag '{key}' has the reserved prefix aws:"));
        }
    }
    if tags.len() > MAX_TAGS {
        faults.push(format!("a stack can have at most {MAX_TAGS} tags"));
    }
    faults
}
