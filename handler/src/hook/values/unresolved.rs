//! Recognises the values that a hook cannot know.

use std::fmt;

use cfn_schema::MASK;
use serde_json::Value;

use crate::hook::Finding;

/// Why a value cannot be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// Its text has a `{{resolve:...}}`, which CloudFormation resolves only after the hooks.
    DynamicReference,
    /// It is a function such as `Ref`, or an object to which a macro, a loop or a YAML merge adds keys.
    Intrinsic,
    /// A change set knows it only once it is executed.
    Pending,
    /// CloudFormation has left it out, cut it short or masked it.
    Withheld,
    /// It is not of the type that the target's schema, or the function, expects.
    Unreadable,
}

/// A value that cannot be known. `Debug` shows only the cause.
#[derive(Clone)]
pub struct Unresolved {
    cause: Cause,
    written: Value,
}

impl Unresolved {
    pub(super) fn new(cause: Cause, written: Value) -> Self {
        Self { cause, written }
    }

    /// Why it cannot be known.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// What stands there, such as `{ "Ref": "Key" }`. It is `null` for a value that lies within an unresolved one.
    pub fn written(&self) -> &Value {
        &self.written
    }

    /// The same cause for whatever lies within this.
    pub(super) fn within(&self) -> Self {
        Self::new(self.cause, Value::Null)
    }

    /// It quotes nothing, since any value may be a secret.
    pub(super) fn finding(&self, path: &str) -> Finding {
        let literal = "Write the value itself";
        let (reason, remedy) = match self.cause {
            Cause::DynamicReference => ("it is a dynamic reference", literal),
            Cause::Intrinsic => ("it comes from a function or a macro", literal),
            Cause::Pending => ("it is known only during the deployment", literal),
            Cause::Withheld => ("CloudFormation did not send it in full", "Ask the owner of the hook"),
            Cause::Unreadable => ("it is not of the expected type", "Correct it"),
        };
        Finding::new(path, format!("cannot be checked, since {reason}")).remedy(remedy)
    }
}

impl fmt::Debug for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Unresolved").field(&self.cause).finish()
    }
}

/// Why this value itself cannot be known, if it cannot. What lies within it is not looked at.
pub(super) fn cause_of(value: &Value) -> Option<Cause> {
    match value {
        Value::String(text) if text.contains("{{resolve:") => Some(Cause::DynamicReference),
        Value::String(text) if text.contains("{{changeSet:") => Some(Cause::Pending),
        Value::String(text) if text == MASK || text.starts_with("(Truncated-Signature)") => {
            Some(Cause::Withheld)
        }
        Value::Object(entries) => {
            let is_ref = entries.len() == 1 && entries.contains_key("Ref");
            (is_ref || entries.keys().any(|key| is_function_key(key))).then_some(Cause::Intrinsic)
        }
        _ => None,
    }
}

/// Whether this key calls a function, or adds other keys to its object.
pub(in crate::hook) fn is_function_key(key: &str) -> bool {
    key.starts_with("Fn::") || key == "<<"
}

/// Whether CloudFormation takes this for no value at all.
pub(super) fn is_no_value(value: &Value) -> bool {
    let is_pseudo_parameter =
        value.as_object().is_some_and(|entries| entries.len() == 1 && value["Ref"] == "AWS::NoValue");
    value.is_null() || is_pseudo_parameter
}
