//! A handler written straight against the wire, which is sound but for the one bug that it is given.
//!
//! It spells its error codes itself, like a handler in any other language, so that the tests also check how
//! the crate reads them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cfn_local::{Handler, ResourceType};
use cfn_schema::{OnViolation, Provider, Schema};
use serde_json::{Value, json};

/// What the handler does wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    None,
    CreateDropsItems,
    CreateOverwrites,
    CreateRefusesRepeat,
    CreateFailsWithModel,
    CreateFailsLate,
    CreateGivesNoAnswer,
    ReadDropsItems,
    ReadNeedsWholeModel,
    ReadForgetsArn,
    ReadNeedsSameStack,
    ReadFindsDeleted,
    UpdateDoesNothing,
    UpdateUnlists,
    UpdateCreates,
    UpdateMerges,
    UpdateMergesItems,
    UpdateStoresText,
    UpdateIgnoresEmpty,
    DeleteNeedsWholeModel,
    DeleteAlwaysSucceeds,
    DeleteKeepsName,
    DeleteReturnsModel,
    DeleteFails,
    ListIsEmpty,
    ListHasDeleted,
    ListIgnoresToken,
    NoRecasting,
    LeaksPassword,
    ProgressWithoutIdentifier,
    SlowRead,
}

/// The service behind the handler, which tests look into and tamper with.
#[derive(Default)]
pub struct Store {
    /// By name: the model, and the request that made it.
    pub live: BTreeMap<String, (Value, Value)>,
    /// The code with which READ fails, and how many more times.
    pub read_fault: Option<(&'static str, usize)>,
    /// The last model of each deleted resource, by name.
    deleted: BTreeMap<String, Value>,
    /// The names that were updated since the last DELETE.
    updated: Vec<String>,
}

/// A response, or the error code of a failure.
type Answer = Result<Value, &'static str>;

pub fn provider() -> Provider {
    provider_with(|_| ())
}

/// The usual schema after a change.
pub fn provider_with(change: impl FnOnce(&mut Value)) -> Provider {
    let text = json!({ "type": "string" });
    let handler = json!({ "permissions": [] });
    let mut document = json!({
        "typeName": "Test::Contract::Thing",
        "properties": {
            "Name": text,
            "Arn": text,
            "Password": text,
            "Tier": text,
            "Size": { "type": "integer" },
            "Rules": { "items": { "properties": { "Note": text } } },
            "Items": { "type": "array", "items": { "type": "boolean" } },
            "Tags": { "type": "object", "additionalProperties": text },
        },
        "required": ["Name"],
        "additionalProperties": false,
        "primaryIdentifier": ["/properties/Name"],
        "createOnlyProperties": ["/properties/Name"],
        "readOnlyProperties": ["/properties/Arn"],
        "writeOnlyProperties": ["/properties/Password"],
        "tagging": { "taggable": true },
        "handlers": { "create": handler, "read": handler, "update": handler, "delete": handler, "list": handler },
    });
    change(&mut document);
    Provider::from_value(document, "thing.json").unwrap()
}

/// A resource type with this bug, and the store behind its handler.
pub fn resource(bug: Bug) -> (ResourceType, Arc<Mutex<Store>>) {
    let provider = provider();
    let schema = provider.schema().clone();
    let store = Arc::<Mutex<Store>>::default();

    let shared = store.clone();
    let handler = Handler::function(move |request| {
        let answer = shared.lock().unwrap().answer(bug, &Request::new(bug, &schema, &request));
        let response = answer.unwrap_or_else(|code| {
            // The message gives the password away, for the suite to mask.
            let password = &request["requestData"]["resourceProperties"]["Password"];
            json!({ "status": "FAILED", "errorCode": code, "message": format!("refused {password}") })
        });
        async move {
            if bug == Bug::SlowRead && request["action"] == "READ" {
                tokio::time::sleep(Duration::from_secs(31)).await;
            }
            response
        }
    });
    (ResourceType::new(provider, handler), store)
}

/// The sound handler behind `wrapper`, which gets each request and a way to pass one on.
pub fn wrapped(
    provider: Provider,
    wrapper: impl Fn(&Value, &dyn Fn(&Value) -> Value) -> Value + Send + Sync + 'static,
) -> (ResourceType, Arc<Mutex<Store>>) {
    let schema = provider.schema().clone();
    let store = Arc::<Mutex<Store>>::default();

    let shared = store.clone();
    let handler = Handler::function(move |request| {
        let sound = |request: &Value| {
            let answer = shared.lock().unwrap().answer(Bug::None, &Request::new(Bug::None, &schema, request));
            answer.unwrap_or_else(failure)
        };
        std::future::ready(wrapper(&request, &sound))
    });
    (ResourceType::new(provider, handler), store)
}

/// The sound handler, with every request that it gets.
pub fn recorded(change: impl FnOnce(&mut Value)) -> (ResourceType, Arc<Mutex<Vec<Value>>>) {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let (resource, _) = wrapped(provider_with(change), move |request, sound| {
        seen.lock().unwrap().push(request.clone());
        sound(request)
    });
    (resource, requests)
}

pub fn failure(code: &str) -> Value {
    json!({ "status": "FAILED", "errorCode": code, "message": "refused" })
}

/// The properties in a request.
pub fn properties(request: &Value) -> &Value {
    &request["requestData"]["resourceProperties"]
}

/// A request, as the handler reads it.
struct Request<'r> {
    json: &'r Value,
    properties: Value,
    name: String,
    /// The model to store and to return for these properties.
    model: Value,
}

impl<'r> Request<'r> {
    fn new(bug: Bug, schema: &Schema, json: &'r Value) -> Self {
        let mut properties = json["requestData"]["resourceProperties"].clone();
        if bug != Bug::NoRecasting {
            schema.recast(schema.model, &mut properties, OnViolation::Keep);
        }
        let name = properties["Name"].as_str().unwrap_or_default().to_owned();

        let mut model = properties.clone();
        if bug != Bug::LeaksPassword {
            remove(&mut model, "Password");
        }
        model["Arn"] = format!("arn:{name}").into();
        // A default that the schema does not declare.
        model.as_object_mut().unwrap().entry("Tier").or_insert("basic".into());
        Self { json, properties, name, model }
    }

    fn has_only_identifier(&self) -> bool {
        self.properties.as_object().unwrap().len() == 1
    }

    fn has_token_of(&self, other: &Value) -> bool {
        self.json["bearerToken"] == other["bearerToken"]
    }
}

fn remove(model: &mut Value, key: &str) {
    model.as_object_mut().unwrap().remove(key);
}

fn success(model: &Value) -> Answer {
    Ok(json!({ "status": "SUCCESS", "resourceModel": model }))
}

impl Store {
    fn answer(&mut self, bug: Bug, request: &Request) -> Answer {
        match request.json["action"].as_str().unwrap() {
            "CREATE" if request.json["callbackContext"].is_null() => self.begin_create(bug, request),
            "CREATE" => self.finish_create(bug, request),
            "READ" => self.read(bug, request),
            "UPDATE" => self.update(bug, request),
            "DELETE" => self.delete(bug, request),
            _ => self.list(bug, request),
        }
    }

    fn begin_create(&mut self, bug: Bug, request: &Request) -> Answer {
        if bug == Bug::CreateFailsWithModel {
            let model = &request.model;
            return Ok(
                json!({ "status": "FAILED", "errorCode": "AccessDenied", "message": "no", "resourceModel": model }),
            );
        }

        if bug == Bug::CreateRefusesRepeat && self.live.contains_key(&request.name) {
            return Err("InvalidRequest");
        }

        let checks_name =
            !matches!(bug, Bug::CreateOverwrites | Bug::CreateGivesNoAnswer | Bug::CreateFailsLate);
        if checks_name && self.is_taken(bug, request) {
            return Err("AlreadyExists");
        }
        self.live.insert(request.name.clone(), (request.model.clone(), request.json.clone()));

        let mut model = request.properties.clone();
        match bug {
            Bug::CreateFailsLate => return Err("InvalidRequest"),
            Bug::CreateGivesNoAnswer => return Ok(Value::Null),
            Bug::ProgressWithoutIdentifier => remove(&mut model, "Name"),
            _ => {}
        }
        Ok(json!({
            "status": "IN_PROGRESS",
            "resourceModel": model,
            "callbackContext": { "a": 1 },
            "callbackDelaySeconds": 5,
        }))
    }

    fn is_taken(&self, bug: Bug, request: &Request) -> bool {
        if bug == Bug::DeleteKeepsName && self.deleted.contains_key(&request.name) {
            return true;
        }
        match self.live.get(&request.name) {
            Some((_, maker)) => !request.has_token_of(maker),
            None => false,
        }
    }

    fn finish_create(&self, bug: Bug, request: &Request) -> Answer {
        let (model, _) = self.live.values().find(|(_, maker)| request.has_token_of(maker)).unwrap();
        let mut model = model.clone();
        if bug == Bug::CreateDropsItems {
            remove(&mut model, "Items");
        }
        success(&model)
    }

    fn read(&mut self, bug: Bug, request: &Request) -> Answer {
        if bug == Bug::ReadNeedsWholeModel && request.has_only_identifier() {
            return Err("InvalidRequest");
        }
        if let Some((code, left @ 1..)) = &mut self.read_fault {
            *left -= 1;
            return Err(code);
        }

        let found = match self.live.get(&request.name) {
            Some((_, maker))
                if bug == Bug::ReadNeedsSameStack && maker["stackId"] != request.json["stackId"] =>
            {
                None
            }
            Some((model, _)) => Some(model),
            None if bug == Bug::ReadFindsDeleted => self.deleted.get(&request.name),
            None => None,
        };
        let mut model = found.ok_or("NotFound")?.clone();
        match bug {
            Bug::ReadDropsItems => remove(&mut model, "Items"),
            Bug::ReadForgetsArn => remove(&mut model, "Arn"),
            _ => {}
        }
        success(&model)
    }

    fn update(&mut self, bug: Bug, request: &Request) -> Answer {
        if bug == Bug::UpdateCreates {
            self.live.entry(request.name.clone()).or_default();
        }
        let (stored, _) = self.live.get_mut(&request.name).ok_or("NotFound")?;

        let model = &request.model;
        match bug {
            Bug::UpdateDoesNothing => {}
            Bug::UpdateMerges => stored.as_object_mut().unwrap().extend(model.as_object().unwrap().clone()),
            Bug::UpdateMergesItems if model["Rules"] == json!([{}]) => {}
            Bug::UpdateStoresText => *stored = request.json["requestData"]["resourceProperties"].clone(),
            Bug::UpdateIgnoresEmpty if model["Items"] == json!([]) => {}
            _ => *stored = model.clone(),
        }
        self.updated.push(request.name.clone());
        success(model)
    }

    fn delete(&mut self, bug: Bug, request: &Request) -> Answer {
        let done = Ok(json!({ "status": "SUCCESS" }));
        if bug == Bug::DeleteFails {
            return Err("AccessDenied");
        }
        if bug == Bug::DeleteNeedsWholeModel && request.has_only_identifier() {
            return done;
        }

        let model = match self.live.remove(&request.name) {
            Some((model, _)) => model,
            None if bug == Bug::DeleteAlwaysSucceeds => Value::Null,
            None => return Err("NotFound"),
        };
        self.updated.clear();
        self.deleted.insert(request.name.clone(), model.clone());
        if bug == Bug::DeleteReturnsModel { success(&model) } else { done }
    }

    /// A page has two names, and its token is the last of them.
    fn list(&self, bug: Bug, request: &Request) -> Answer {
        let mut names: Vec<_> = self.live.keys().collect();
        match bug {
            Bug::ListHasDeleted => names.extend(self.deleted.keys()),
            Bug::ListIsEmpty => names.clear(),
            Bug::UpdateUnlists => names.retain(|name| !self.updated.contains(name)),
            _ => {}
        }

        let token = request.json["nextToken"].as_str().unwrap_or_default();
        let after = if bug == Bug::ListIgnoresToken { "" } else { token };
        names.retain(|name| name.as_str() > after);
        names.sort();

        let models: Vec<_> = names.iter().take(2).map(|name| json!({ "Name": name })).collect();
        let mut page = json!({ "status": "SUCCESS", "resourceModels": models });
        if names.len() > 2 {
            page["nextToken"] = json!(names[1]);
        }
        Ok(page)
    }
}
