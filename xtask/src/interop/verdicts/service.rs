//! The project that each case starts from, and a sound handler for it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cfn_local::Handler;
use cfn_schema::{OnViolation, Provider, Schema};
use serde_json::{Value, json};

/// A schema with one set of inputs. An update of `null` stands for a missing file.
pub struct Project {
    pub schema: Value,
    pub create: Value,
    pub update: Value,
}

/// Changes the sound answer to a request. The request has then had its effect.
pub type Quirk = fn(request: &Value, response: &mut Value);

impl Project {
    pub fn usual() -> Self {
        let text = json!({ "type": "string" });
        let handler = json!({ "permissions": [] });
        let schema = json!({
            "typeName": "Interop::Verdict::Jar",
            "description": "A jar",
            "properties": {
                "Name": text,
                "Arn": text,
                "Lid": text,
                "Code": text,
                "Size": { "type": "integer" },
                "Weights": { "type": "array", "insertionOrder": false, "items": { "type": "number" } },
            },
            "additionalProperties": false,
            "primaryIdentifier": ["/properties/Name"],
            "createOnlyProperties": ["/properties/Name"],
            "readOnlyProperties": ["/properties/Arn"],
            "writeOnlyProperties": ["/properties/Code"],
            "tagging": { "taggable": false },
            "handlers": { "create": handler, "read": handler, "update": handler, "delete": handler, "list": handler },
        });
        Self {
            schema,
            create: json!({ "Name": "honey", "Lid": "Tin", "Code": "sesame", "Size": 1, "Weights": [40, 2] }),
            update: json!({ "Name": "honey", "Lid": "Cork", "Size": 2, "Weights": [40] }),
        }
    }
}

/// A handler with no resources yet.
pub fn handler(project: &Project, quirk: Quirk) -> Handler {
    let provider =
        Provider::from_value(project.schema.clone(), "jar.json").expect("each case's schema loads");
    let jars = Mutex::new(Jars::default());
    Handler::function(move |request| {
        let answer = jars.lock().expect("no answer panics").answer(provider.schema(), &request);
        let mut response = answer.unwrap_or_else(failure);
        quirk(&request, &mut response);
        std::future::ready(response)
    })
}

pub fn failure(code: &str) -> Value {
    json!({ "status": "FAILED", "errorCode": code, "message": "refused" })
}

/// By physical id: the model, and the token of the request that made it.
#[derive(Default)]
struct Jars(BTreeMap<String, (Value, Value)>);

impl Jars {
    /// A response, or the error code of a failure.
    fn answer(&mut self, schema: &Schema, request: &Value) -> Result<Value, &'static str> {
        let action = request["action"].as_str().unwrap_or_default();
        let token = &request["bearerToken"];
        if action == "LIST" {
            let models: Vec<_> = self.0.values().map(|(model, _)| model).collect();
            return Ok(json!({ "status": "SUCCESS", "resourceModels": models }));
        }

        let mut model = request["requestData"]["resourceProperties"].clone();
        schema.recast(schema.model, &mut model, OnViolation::Keep);
        schema.strip_write_only(&mut model);
        if action == "CREATE" {
            model["Arn"] = token.clone();
            if model["Name"].is_null() {
                model["Name"] = token.clone();
            }
        }
        let id = schema.physical_id(&model).ok_or("InvalidRequest")?;

        if action == "CREATE" {
            let (_, maker) = self.0.entry(id.clone()).or_insert((model.clone(), token.clone()));
            if maker != token {
                return Err("AlreadyExists");
            }
        }
        let (stored, _) = self.0.get_mut(&id).ok_or("NotFound")?;
        if action == "UPDATE" {
            model["Arn"] = stored["Arn"].clone();
            *stored = model;
        }
        if action == "DELETE" {
            self.0.remove(&id);
            return Ok(json!({ "status": "SUCCESS" }));
        }
        Ok(json!({ "status": "SUCCESS", "resourceModel": stored }))
    }
}
