//! The unified diff of two versions of a template, with secrets masked.
//!
//! It is made from their values and not from their text, in which a secret could be folded, escaped or
//! anchored past recognition.

use std::sync::Arc;
use std::time::Duration;

use cfn_schema::MASK;
use serde_json::Value;
use similar::TextDiff;

use super::secret_places::{PassedSecret, secret_places};
use crate::secrets::Secrets;
use crate::template::{self, Template};
use crate::types::Types;

/// After this the diff is still right, but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// How both versions are printed.
#[derive(Clone, Copy)]
pub(super) enum Notation {
    Json,
    Yaml,
}

/// The deployed and the new template of one stack.
pub(super) struct Versions {
    pub stack_path: String,
    /// Null for a new stack. It is parsed only if a diff is made.
    before: Value,
    /// An empty template, whose value is null, for a stack that is removed.
    after: Arc<Template>,
    pub passed_secrets: Vec<PassedSecret>,
}

impl Versions {
    pub fn new(stack_path: String, before: Option<&Value>, after: Option<Arc<Template>>) -> Self {
        Self {
            stack_path,
            before: before.cloned().unwrap_or_default(),
            after: after.unwrap_or_default(),
            passed_secrets: Vec::new(),
        }
    }

    pub fn differ(&self) -> bool {
        self.before != self.after.value
    }

    /// Empty if nothing differs but secrets. The error is a reason.
    pub fn diff(&self, types: &Types, secrets: &Secrets, notation: Notation) -> Result<String, String> {
        // What either version keeps secret is masked in both.
        let mut places = secret_places(&template::from_value(&self.before), types, &self.passed_secrets);
        places.extend(secret_places(&self.after, types, &self.passed_secrets));

        let before = print(&masked(&self.before, secrets, &places), notation)?;
        let after = print(&masked(&self.after.value, secrets, &places), notation)?;
        let diff = TextDiff::configure().timeout(SEARCH_TIME).diff_lines(&before, &after);
        let path = &self.stack_path;
        Ok(diff.unified_diff().header(&format!("{path} (deployed)"), &format!("{path} (new)")).to_string())
    }
}

/// Masks the known secrets wherever they stand, and all that stands at one of the JSON pointers in `places`.
fn masked(template: &Value, secrets: &Secrets, places: &[String]) -> Value {
    let mut masked = secrets.mask_scalars(template);
    for pointer in places {
        if let Some(secret) = masked.pointer_mut(pointer) {
            *secret = MASK.into();
        }
    }
    masked
}

fn print(template: &Value, notation: Notation) -> Result<String, String> {
    match notation {
        _ if template.is_null() => Ok(String::new()),
        Notation::Json => Ok(format!("{template:#}\n")),
        Notation::Yaml => serde_saphyr::to_string(template).map_err(|error| error.to_string()),
    }
}
