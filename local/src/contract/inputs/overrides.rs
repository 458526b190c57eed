//! `overrides.json`: values that take the place of generated ones, such as the id of a real subnet.
//!
//! Where `cfn test` would skip an entry or the whole file with a line in its log, this adds the value or fails.

use std::collections::BTreeMap;
use std::path::Path;

use cfn_schema::PropertyPath;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Exports;
use crate::contract::error::SetupError;

/// Values by their JSON pointers. A parent sorts before its children, and so is set first.
type Values = BTreeMap<String, Value>;

/// The content of the file.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "UPPERCASE")]
pub(in crate::contract) struct Overrides {
    create: Option<Values>,
    update: Option<Values>,
}

impl Overrides {
    pub fn read(file: &Path, exports: &Exports) -> Result<Self, SetupError> {
        // serde's own message could quote a value.
        let refusal = |fault: &str| {
            let example = json!({ "CREATE": { "/SubnetId": "subnet-1" } });
            SetupError(format!("{}: {fault}, as in {example}", file.display()))
        };
        let content = exports.read(file)?;
        let overrides = Self::deserialize(&content).ok().filter(|_| content.is_object());
        let overrides = overrides.ok_or_else(|| refusal("it may only have the objects CREATE and UPDATE"))?;

        let mut pointers = overrides.create.iter().chain(&overrides.update).flat_map(Values::keys);
        match pointers.find(|pointer| !pointer.starts_with('/')) {
            Some(pointer) => Err(refusal(&format!("{pointer:?} must begin with a slash"))),
            None => Ok(overrides),
        }
    }

    pub fn has_create(&self) -> bool {
        self.create.is_some()
    }

    /// The top-level properties that `CREATE` gives whole.
    pub fn whole_properties(&self) -> Vec<String> {
        let paths = self.create.iter().flat_map(Values::keys).map(|pointer| PropertyPath::new(pointer));
        paths.filter(|path| path.segments().len() == 1).map(|path| path.segments()[0].clone()).collect()
    }

    pub fn for_create(&self, model: Value) -> Result<Value, SetupError> {
        apply(self.create.as_ref(), model)
    }

    /// The values of `CREATE` serve the update too, so `model` must have them already.
    pub fn for_update(&self, model: Value) -> Result<Value, SetupError> {
        apply(self.update.as_ref(), model)
    }
}

fn apply(values: Option<&Values>, mut model: Value) -> Result<Value, SetupError> {
    for (pointer, value) in values.into_iter().flatten() {
        let Some(place) = place_at(&PropertyPath::new(pointer), &mut model) else {
            return Err(SetupError(format!(
                "overrides.json: the generated input has no place for {pointer}. Give its parent whole"
            )));
        };
        *place = value.clone();
    }
    Ok(model)
}

/// The value at `path`. What is missing on the way is made, but an array grows by one item at most.
fn place_at<'m>(path: &PropertyPath, model: &'m mut Value) -> Option<&'m mut Value> {
    let mut place = model;
    for segment in path.segments() {
        if place.is_null() {
            *place = if segment == "0" { json!([]) } else { json!({}) };
        }
        place = match place {
            Value::Object(entries) => entries.entry(segment).or_insert(Value::Null),
            Value::Array(items) => {
                let index: usize = segment.parse().ok()?;
                if index == items.len() {
                    items.push(Value::Null);
                }
                items.get_mut(index)?
            }
            _ => return None,
        };
    }
    Some(place)
}
