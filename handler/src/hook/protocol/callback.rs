//! A hook's `callbackContext`. Operations in flight hold it across releases: it is a stored format.
//!
//! It has the state of each call that wants another. A finding ends the hook at once, so all other calls have
//! passed. Every value is a string, because the service may stringify scalars.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{Error, Result};

/// Marks a context as ours.
const VERSION_KEY: &str = "cfnHookVersion";
const VERSION: &str = "1";

/// Which calls an earlier invocation has left open.
pub(in crate::hook) enum Waiting {
    /// This invocation is the first.
    None,
    Some {
        /// The state of each as JSON, by the call's key. There is at least one.
        states: BTreeMap<String, String>,
        /// How many calls there were, with those that have passed.
        count: usize,
    },
    /// The context of a hook in another language that this one has replaced. Every call gets it as its state.
    Foreign(String),
}

impl Waiting {
    pub(super) fn open(context: &Value) -> Result<Self> {
        let undecodable =
            |cause| Error::internal(format!("The callback state {cause}. Start the operation again"));
        if context.is_null() || *context == "" || *context == json!({}) {
            return Ok(Self::None);
        }
        match context.get(VERSION_KEY) {
            None => Ok(Self::Foreign(context.to_string())),
            Some(version) if version == VERSION => {
                let states =
                    serde_json::from_str::<BTreeMap<_, _>>(context["states"].as_str().unwrap_or_default());
                // With no call left open, everything would pass unseen.
                let states = states.ok().filter(|states| !states.is_empty());
                let count = context["calls"].as_str().and_then(|count| count.parse().ok());
                let waiting = states.zip(count).map(|(states, count)| Self::Some { states, count });
                waiting.ok_or_else(|| undecodable("is damaged"))
            }
            Some(_) => Err(undecodable("is from a later release of cfn-handler")),
        }
    }
}

/// The context for the next invocation.
pub(super) fn seal(states: &BTreeMap<String, String>, count: usize) -> Value {
    json!({ VERSION_KEY: VERSION, "calls": count.to_string(), "states": json!(states).to_string() })
}
