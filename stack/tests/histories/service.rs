//! A pretended service that fails and kills at random, and knows whose each resource really is.

use std::collections::BTreeMap;

use cfn_stack::{Progress, Status};
use fastrand::Rng;
use serde_json::{Value, json};

/// The owner of what was there before any stack.
pub const STRANGER: &str = "stranger";

/// The codes with which a call fails at random, though the same call may succeed later.
const PASSING_FAULTS: [&str; 5] =
    ["AccessDenied", "InternalFailure", "InvalidCredentials", "ServiceInternalError", "Throttling"];

/// A resource that exists, and the truth about it against which the stacks are judged.
#[derive(Debug)]
pub struct Thing {
    pub model: Value,
    /// The name of the root stack that made or imported it.
    pub owner: String,
    /// The logical id there.
    pub logical_id: String,
    pub is_imported: bool,
    /// Whether the user has asked to keep it.
    pub is_retained: bool,
    /// Whether the user has been told that it is left in being.
    pub is_named: bool,
    /// That of the CREATE which made it.
    token: String,
}

pub struct Service {
    pub things: BTreeMap<String, Thing>,
    /// What a stack did that it must never do.
    pub offences: Vec<String>,
    /// Every command, call and message, to explain a failed test.
    pub story: Vec<String>,
    /// Of a hundred calls, how many go wrong.
    pub trouble: u8,
    /// How many calls have gone wrong.
    pub mishaps: usize,
    random: Rng,
    /// Whether each change takes a callback.
    is_slow: bool,
    /// Whether a repeated CREATE of a named resource is recognised.
    knows_tokens: bool,
}

impl Service {
    pub fn new(mut random: Rng) -> Self {
        let theirs = Thing::new(json!({ "Name": "n0", "Note": STRANGER }), STRANGER, "", "");
        Self {
            things: [("n0".to_owned(), theirs)].into(),
            offences: Vec::new(),
            story: Vec::new(),
            trouble: random.u8(5..25),
            mishaps: 0,
            is_slow: random.bool(),
            knows_tokens: random.bool(),
            random,
        }
    }

    /// `None` means that the command is killed during this call.
    pub fn call(&mut self, request: &Value) -> Option<Value> {
        let is_mishap = self.random.u8(..100) < self.trouble;
        self.mishaps += usize::from(is_mishap);
        let takes_effect = !is_mishap || self.random.bool();
        let proper = takes_effect.then(|| self.answer(request));
        let code = PASSING_FAULTS[self.random.usize(..PASSING_FAULTS.len())];
        let answer = match self.random.u8(..4) {
            _ if !is_mishap => proper,
            0 | 1 => None,
            2 => Some(json!("a crash")),
            // Credentials are refused before anything is done.
            _ if takes_effect && code == "InvalidCredentials" => Some(failed("InternalFailure")),
            _ => Some(failed(code)),
        };
        let data = &request["requestData"];
        self.story.push(format!(
            "  {} {} {} (takes effect: {takes_effect}) -> {answer:?}",
            request["action"], data["logicalResourceId"], data["resourceProperties"]
        ));
        answer
    }

    /// Does what a request asks, as a sound handler would, and notes it if the stack had no right to ask.
    fn answer(&mut self, request: &Value) -> Value {
        let text = |pointer| request.pointer(pointer).and_then(Value::as_str).unwrap();
        let action = text("/action");
        let token = text("/bearerToken");
        let stack = root_of(text("/stackId").split('/').nth(1).unwrap());
        let mut model = request["requestData"]["resourceProperties"].clone();
        if !request["callbackContext"].is_null() {
            return succeeded(action, model);
        }
        let is_named_by_service = action == "CREATE" && model.get("Name").is_none();
        if is_named_by_service {
            model["Name"] = format!("made-{}", &token[..8]).into();
        }
        let name = model["Name"].as_str().unwrap().to_owned();
        match (action, self.things.get_mut(&name)) {
            ("READ", Some(thing)) => return succeeded(action, thing.model.clone()),
            ("CREATE" | "UPDATE", _) if model["Size"] == "0" => return failed("InvalidRequest"),
            // A repeated CREATE that the service recognises succeeds, and makes nothing new.
            ("CREATE", Some(thing)) if thing.token == token && (self.knows_tokens || is_named_by_service) => {
            }
            ("CREATE", Some(_)) => return failed("AlreadyExists"),
            ("CREATE", None) => {
                let logical_id = text("/requestData/logicalResourceId");
                self.things.insert(name, Thing::new(model.clone(), stack, logical_id, token));
            }
            (_, None) => return failed("NotFound"),
            (_, Some(thing)) => {
                if thing.owner != stack || (action == "DELETE" && thing.is_retained) {
                    self.offences.push(format!("{stack} sent {action} to {thing:?}"));
                }
                thing.model = model.clone();
                if action == "DELETE" {
                    self.things.remove(&name);
                }
            }
        }
        if self.is_slow {
            return json!({ "status": "IN_PROGRESS", "resourceModel": model, "callbackContext": { "step": 1 } });
        }
        succeeded(action, model)
    }

    /// Notes what the user is told.
    pub fn observe(&mut self, progress: Progress) {
        let Progress::Event(event) = progress else { return };
        let reason = event.resource_status_reason.as_deref().unwrap_or_default();
        let stack = root_of(&event.stack_name);
        self.story.push(format!("  {} {} {reason}", event.logical_resource_id, event.resource_status));
        for (name, thing) in &mut self.things {
            let is_this = *name == event.physical_resource_id;
            let is_from_here = thing.owner == stack && thing.logical_id == event.logical_resource_id;
            if is_this && event.resource_status == Status::ImportComplete {
                *thing = Thing::new(thing.model.clone(), stack, &event.logical_resource_id, "");
                thing.is_imported = true;
            }
            thing.is_named |= is_this && event.resource_status == Status::DeleteSkipped;
            thing.is_named |= is_from_here && reason.contains("left behind");
        }
    }
}

impl Thing {
    fn new(model: Value, owner: &str, logical_id: &str, token: &str) -> Self {
        Self {
            model,
            owner: owner.into(),
            logical_id: logical_id.into(),
            is_imported: false,
            is_retained: false,
            is_named: false,
            token: token.into(),
        }
    }
}

/// A nested stack's name begins with that of its root.
fn root_of(stack_name: &str) -> &str {
    stack_name.split('-').next().unwrap()
}

fn failed(code: &str) -> Value {
    json!({ "status": "FAILED", "errorCode": code, "message": "no" })
}

fn succeeded(action: &str, model: Value) -> Value {
    json!({ "status": "SUCCESS", "resourceModel": (action != "DELETE").then_some(model) })
}
