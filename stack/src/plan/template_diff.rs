//! The unified diff of two templates.
//!
//! It is made from their values and not their text, in which a secret could be folded, escaped or
//! anchored past recognition.

use std::collections::HashSet;
use std::time::Duration;

use cfn_schema::{MASK, child_pointer};
use serde_json::Value;
use similar::TextDiff;

use crate::Engine;
use crate::secrets::Secrets;
use crate::template::no_echo_parameters;

/// After this the diff is still right, but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// Two versions of a stack's template. `null` stands for none.
pub(super) struct Versions {
    pub stack_path: String,
    pub before: Value,
    pub after: Value,
    /// The logical id of a nested stack and the name of a parameter that is NoEcho there.
    pub passed_secrets: Vec<(String, String)>,
}

impl Versions {
    pub fn new(stack_path: String, before: Value, after: Value) -> Self {
        Self { stack_path, before, after, passed_secrets: Vec::new() }
    }

    /// Empty if nothing differs but secrets.
    pub fn diff(&self, engine: &Engine, secrets: &Secrets, as_json: bool) -> Result<String, String> {
        // What either version keeps secret is masked in both.
        let sources: Vec<_> = [&self.before, &self.after]
            .into_iter()
            .flat_map(|one| secret_places(engine, one, &self.passed_secrets))
            .collect();
        let print = |template: &Value| {
            let mut masked = secrets.mask_value(template);
            for pointer in &sources {
                if let Some(secret) = masked.pointer_mut(pointer) {
                    *secret = MASK.into();
                }
            }
            match masked {
                Value::Null => Ok(String::new()),
                _ if as_json => Ok(format!("{masked:#}\n")),
                _ => serde_saphyr::to_string(&masked).map_err(|error| error.to_string()),
            }
        };
        let (before, after) = (print(&self.before)?, print(&self.after)?);
        let diff = TextDiff::configure().timeout(SEARCH_TIME).diff_lines(&before, &after);
        let path = &self.stack_path;
        Ok(diff.unified_diff().header(&format!("{path} (deployed)"), &format!("{path} (new)")).to_string())
    }
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn children(value: &Value) -> Vec<(String, &Value)> {
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    items.chain(entries(value).map(|(key, item)| (key.clone(), item))).collect()
}

/// The pointers of all that is written in a template for a NoEcho or write-only value, even in a
/// branch or a mapping row that this deployment does not use.
fn secret_places(engine: &Engine, template: &Value, passed: &[(String, String)]) -> Vec<String> {
    let mut finder = Finder { template, found: Vec::new(), lookups: HashSet::new() };
    for name in no_echo_parameters(template) {
        finder.parameter(name);
    }
    let mut follow = |id: &str, path: &[String]| {
        let pointer = child_pointer(&child_pointer("/Resources", id), "Properties");
        finder.follow(&template["Resources"][id]["Properties"], &pointer, path);
    };
    for (id, declared) in entries(&template["Resources"]) {
        let Some(kind) = declared["Type"].as_str().and_then(|name| engine.types.get(name)) else { continue };
        kind.schema().write_only.iter().for_each(|path| follow(id, path.segments()));
    }
    passed.iter().for_each(|(id, name)| follow(id, &["Parameters".into(), name.clone()]));
    finder.add_mapping_cells();
    finder.found
}

struct Finder<'t> {
    template: &'t Value,
    found: Vec<String>,
    /// The mapping and the column of each `Fn::FindInMap` on the way; `None` where a function gives it.
    lookups: HashSet<(Option<&'t str>, Option<&'t str>)>,
}

impl<'t> Finder<'t> {
    fn parameter(&mut self, name: &str) {
        let pointer = child_pointer("/Parameters", name);
        self.found.extend(["Default", "AllowedValues"].map(|key| child_pointer(&pointer, key)));
    }

    /// Goes down `path`, and then takes every literal below.
    fn follow(&mut self, value: &'t Value, pointer: &str, path: &[String]) {
        if let Some(name) = value["Ref"].as_str() {
            return self.parameter(name);
        }
        if let Some(arguments) = value.get("Fn::FindInMap") {
            self.lookups.insert((arguments[0].as_str(), arguments[2].as_str()));
            return;
        }
        match entries(value).find(|(key, _)| key.starts_with("Fn::")) {
            Some((name, _)) if name == "Fn::GetAtt" => {}
            Some((name, arguments)) if name == "Fn::If" => {
                for branch in [1, 2] {
                    self.follow(
                        &arguments[branch],
                        &child_pointer(&child_pointer(pointer, name), branch),
                        path,
                    );
                }
            }
            Some((name, arguments)) => {
                let text = arguments.get(0).unwrap_or(arguments).as_str().filter(|_| name == "Fn::Sub");
                for placeholder in text.into_iter().flat_map(|text| text.split("${").skip(1)) {
                    self.parameter(placeholder.split('}').next().unwrap_or_default());
                }
                self.follow(arguments, &child_pointer(pointer, name), &[]);
            }
            None if path.is_empty() && cfn_schema::scalar_text(value).is_some() => {
                self.found.push(pointer.into())
            }
            None => {
                for (key, child) in children(value) {
                    if path.first().is_none_or(|segment| segment == "*" || *segment == key) {
                        self.follow(child, &child_pointer(pointer, key), path.get(1..).unwrap_or_default());
                    }
                }
            }
        }
    }

    /// Takes each cell that a lookup may pick, in one pass however many lookups there are.
    fn add_mapping_cells(&mut self) {
        let may_pick = |map: &str, column: &str| {
            let matching = [(Some(map), Some(column)), (Some(map), None), (None, Some(column)), (None, None)];
            matching.iter().any(|lookup| self.lookups.contains(lookup))
        };
        for (map, rows) in entries(&self.template["Mappings"]) {
            for (row, cells) in entries(rows) {
                let pointer = child_pointer(&child_pointer("/Mappings", map), row);
                let picked = entries(cells).filter(|(column, _)| may_pick(map, column));
                self.found.extend(picked.map(|(column, _)| child_pointer(&pointer, column)));
            }
        }
    }
}
