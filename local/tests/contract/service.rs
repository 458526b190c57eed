//! A handler written straight against the wire, which is sound but for the one bug that it is given.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cfn_local::{Handler, ResourceType};
use cfn_schema::{OnViolation, Provider, Schema};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    None,
    CreateDropsItems,
    CreateOverwrites,
    CreateIgnoresToken,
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

#[derive(Default)]
pub struct Store {
    /// By name: the model, and the request that made it.
    pub live: BTreeMap<String, (Value, Value)>,
    /// The code with which READ fails, and how many more times.
    pub read_fault: Option<(&'static str, usize)>,
    deleted: BTreeMap<String, Value>,
    updated: Vec<String>,
}

pub fn resource(bug: Bug) -> (ResourceType, Arc<Mutex<Store>>) {
    let (text, handler) = (json!({ "type": "string" }), json!({ "permissions": [] }));
    let document = json!({
        "typeName": "Test::Contract::Thing",
        "properties": {
            "Name": text, "Arn": text, "Password": text, "Tier": text, "Size": { "type": "integer" }, "Rules": { "items": { "properties": { "Note": text } } },
            "Items": { "type": "array", "items": { "type": "boolean" } }, "Tags": { "type": "object", "additionalProperties": text },
        },
        "required": ["Name"], "additionalProperties": false, "primaryIdentifier": ["/properties/Name"], "createOnlyProperties": ["/properties/Name"],
        "readOnlyProperties": ["/properties/Arn"], "writeOnlyProperties": ["/properties/Password"], "tagging": { "taggable": true },
        "handlers": { "create": handler, "read": handler, "update": handler, "delete": handler, "list": handler },
    });
    let (provider, store) =
        (Provider::from_value(document, "thing.json").unwrap(), Arc::<Mutex<Store>>::default());
    let (schema, shared) = (provider.schema().clone(), store.clone());
    let handler = Handler::function(move |request| {
        let response = shared.lock().unwrap().answer(bug, &schema, &request).unwrap_or_else(|code| {
            json!({ "status": "FAILED", "errorCode": code, "message": format!("refused {}", request["requestData"]["resourceProperties"]["Password"]) })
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

fn without(mut model: Value, key: &str, applies: bool) -> Value {
    model.as_object_mut().unwrap().retain(|name, _| !applies || name != key);
    model
}

impl Store {
    fn answer(&mut self, bug: Bug, schema: &Schema, request: &Value) -> Result<Value, &'static str> {
        let mut sent = request["requestData"]["resourceProperties"].clone();
        if bug != Bug::NoRecasting {
            schema.recast(schema.model, &mut sent, OnViolation::Keep);
        }
        let (name, is_bare) =
            (sent["Name"].as_str().unwrap_or_default().to_owned(), sent.as_object().unwrap().len() == 1);
        let mut model = without(sent.clone(), "Password", bug != Bug::LeaksPassword);
        model["Arn"] = format!("arn:{name}").into();
        // A default that the schema does not declare.
        model.as_object_mut().unwrap().entry("Tier").or_insert("basic".into());
        let success = |model| Ok(json!({ "status": "SUCCESS", "resourceModel": model }));
        let existing = self.live.get(&name).cloned();
        match request["action"].as_str().unwrap() {
            "CREATE" if bug == Bug::CreateFailsWithModel => Ok(
                json!({ "status": "FAILED", "errorCode": "AccessDenied", "message": "no", "resourceModel": model }),
            ),
            "CREATE" if matches!(bug, Bug::CreateGivesNoAnswer | Bug::CreateFailsLate) => {
                self.live.insert(name, (model, request.clone()));
                if bug == Bug::CreateFailsLate { Err("InvalidRequest") } else { Ok(Value::Null) }
            }
            "CREATE" if request["callbackContext"].is_null() => {
                let is_retry = |maker: &Value| {
                    maker["bearerToken"] == request["bearerToken"] && bug != Bug::CreateIgnoresToken
                };
                let is_taken =
                    existing.is_some_and(|(_, maker)| !is_retry(&maker)) && bug != Bug::CreateOverwrites;
                if is_taken || (bug == Bug::DeleteKeepsName && self.deleted.contains_key(&name)) {
                    return Err("AlreadyExists");
                }
                self.live.insert(name, (model, request.clone()));
                let model = without(sent, "Name", bug == Bug::ProgressWithoutIdentifier);
                Ok(
                    json!({ "status": "IN_PROGRESS", "resourceModel": model, "callbackContext": { "a": 1 }, "callbackDelaySeconds": 5 }),
                )
            }
            "CREATE" => {
                let made = self
                    .live
                    .values()
                    .find(|(_, maker)| maker["bearerToken"] == request["bearerToken"])
                    .unwrap();
                success(without(made.0.clone(), "Items", bug == Bug::CreateDropsItems))
            }
            "READ" if bug == Bug::ReadNeedsWholeModel && is_bare => Err("InvalidRequest"),
            "READ" => {
                if let Some((code, left @ 1..)) = &mut self.read_fault {
                    *left -= 1;
                    return Err(code);
                }
                let ghost = self.deleted.get(&name).filter(|_| bug == Bug::ReadFindsDeleted).cloned();
                let visible = existing.filter(|(_, maker)| {
                    bug != Bug::ReadNeedsSameStack || maker["stackId"] == request["stackId"]
                });
                let model = visible.map(|(model, _)| model).or(ghost).ok_or("NotFound")?;
                success(without(
                    without(model, "Items", bug == Bug::ReadDropsItems),
                    "Arn",
                    bug == Bug::ReadForgetsArn,
                ))
            }
            "UPDATE" => {
                let (mut stored, maker) =
                    existing.or((bug == Bug::UpdateCreates).then(Default::default)).ok_or("NotFound")?;
                match bug {
                    Bug::UpdateDoesNothing => {}
                    Bug::UpdateMerges => {
                        stored.as_object_mut().unwrap().extend(model.as_object().unwrap().clone())
                    }
                    Bug::UpdateMergesItems if model["Rules"] == json!([{}]) => {}
                    Bug::UpdateStoresText => stored = request["requestData"]["resourceProperties"].clone(),
                    Bug::UpdateIgnoresEmpty if model["Items"] == json!([]) => {}
                    _ => stored = model.clone(),
                }
                self.live.insert(name.clone(), (stored, maker));
                self.updated.push(name);
                success(model)
            }
            "DELETE" if bug == Bug::DeleteFails => Err("AccessDenied"),
            "DELETE" if bug == Bug::DeleteNeedsWholeModel && is_bare => Ok(json!({ "status": "SUCCESS" })),
            "DELETE" => {
                let (model, _) = self
                    .live
                    .remove(&name)
                    .or((bug == Bug::DeleteAlwaysSucceeds).then(Default::default))
                    .ok_or("NotFound")?;
                self.updated.clear();
                self.deleted.insert(name, model.clone());
                if bug == Bug::DeleteReturnsModel {
                    success(model)
                } else {
                    Ok(json!({ "status": "SUCCESS" }))
                }
            }
            _ => Ok(self.page(
                bug,
                request["nextToken"].as_str().filter(|_| bug != Bug::ListIgnoresToken).unwrap_or_default(),
            )),
        }
    }

    fn page(&self, bug: Bug, after: &str) -> Value {
        let mut names: Vec<_> =
            self.live.keys().chain(self.deleted.keys().filter(|_| bug == Bug::ListHasDeleted)).collect();
        names.retain(|name| {
            name.as_str() > after
                && bug != Bug::ListIsEmpty
                && !(bug == Bug::UpdateUnlists && self.updated.contains(name))
        });
        names.sort();
        let mut page = json!({ "status": "SUCCESS", "resourceModels": names.iter().take(2).map(|name| json!({ "Name": name })).collect::<Value>() });
        if names.len() > 2 {
            page["nextToken"] = json!(names[1]);
        }
        page
    }
}
