//! Whether a response has the keys that its status and its action call for.
//!
//! `progress-event.json` is the suite's own picture of a valid response. It is written from the protocol and
//! not generated from `cfn-handler`, so that a mistake or a new error code there does not become valid here.

use crate::{Action, Event, Status};

const ENVELOPE_SCHEMA: &str = include_str!("progress-event.json");

/// The keys for which `null` counts as absent. With any other it fails `cfn test`.
const NULLABLE: [&str; 5] = ["callbackContext", "message", "nextToken", "resourceModel", "resourceModels"];

/// `progress-event.json`, compiled.
pub(super) struct Envelope(jsonschema::Validator);

impl Envelope {
    pub fn new() -> Result<Self, String> {
        let schema = serde_json::from_str(ENVELOPE_SCHEMA).map_err(|error| error.to_string())?;
        Ok(Self(jsonschema::draft7::new(&schema).map_err(|error| error.to_string())?))
    }

    /// The first place at which a response does not fit, in words that follow the name of its action.
    pub fn fault(&self, action: Action, event: &Event) -> Option<String> {
        let mut json = event.json().clone();
        let keys = json.as_object_mut()?;
        keys.retain(|key, value| !(value.is_null() && NULLABLE.contains(&key.as_str())));
        // Nobody reads it after another action.
        if action != Action::List {
            keys.remove("nextToken");
        }

        let error = self.0.iter_errors(&json).next()?;
        let status = event.status();
        Some(format!("answered {status} with a fault at \"{}\": {}", error.instance_path(), error.masked()))
    }
}

/// A SUCCESS with a valid envelope, which has the wrong models for its action.
pub(super) fn misfit_success(action: Action, event: &Event) -> Option<String> {
    if event.status() != Status::Success {
        return None;
    }
    let has_key = event.json().get("resourceModel").is_some();
    let has_model = event.model().is_some();
    let has_page = event.json()["resourceModels"].is_array();
    let misfit = match action {
        Action::Delete if has_key => "with a `resourceModel`",
        Action::List if !has_page => "without `resourceModels`",
        Action::Create | Action::Read | Action::Update if !has_model => "without a `resourceModel`",
        _ => return None,
    };
    Some(format!("succeeded {misfit}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::ErrorCode;

    fn envelope_fault(response: &Value) -> Option<String> {
        let event = Event::parse(response.to_string().as_bytes()).unwrap();
        Envelope::new().unwrap().fault(Action::List, &event)
    }

    fn failed_with(code: &str) -> Value {
        json!({ "status": "FAILED", "errorCode": code, "message": "no" })
    }

    #[test]
    fn the_schema_pins_exactly_the_codes_of_the_type() {
        let schema: Value = serde_json::from_str(ENVELOPE_SCHEMA).unwrap();
        let branches = schema["properties"]["errorCode"]["oneOf"].as_array().unwrap();
        let pinned: Vec<_> = branches.iter().map(|branch| branch["const"].as_str().unwrap()).collect();
        assert_eq!(pinned, ErrorCode::ALL.map(|code| code.to_string()));

        for code in pinned {
            assert_eq!(envelope_fault(&failed_with(code)), None);
        }
    }

    #[test]
    fn a_faulty_envelope_is_refused_with_the_place_of_its_fault() {
        let code = ErrorCode::Throttling.to_string();
        let cases = [
            (failed_with("NoSuchCode"), "/errorCode"),
            // A code of hooks, and one of Cloud Control.
            (failed_with("NonCompliant"), "/errorCode"),
            (failed_with("ServiceTimeout"), "/errorCode"),
            (json!({ "status": "FAILED", "message": "no" }), ""),
            (json!({ "status": "FAILED", "errorCode": code, "resourceModels": [] }), "/resourceModels"),
            (json!({ "status": "SUCCESS", "errorCode": null }), "/errorCode"),
            (json!({ "status": "SUCCESS", "callbackDelaySeconds": null }), "/callbackDelaySeconds"),
            (json!({ "status": "SUCCESS", "errorCode": code }), "/errorCode"),
            (json!({ "status": "SUCCESS", "callbackDelaySeconds": 5 }), "/callbackDelaySeconds"),
            (json!({ "status": "IN_PROGRESS", "resourceModel": null }), ""),
            (json!({ "status": "SUCCESS", "resourceModels": [], "nextToken": "" }), "/nextToken"),
            (json!({ "status": "IN_PROGRESS" }), ""),
            (
                json!({ "status": "IN_PROGRESS", "resourceModel": {}, "resourceModels": [] }),
                "/resourceModels",
            ),
        ];
        for (response, place) in cases {
            let fault = envelope_fault(&response).unwrap_or_default();
            assert!(fault.contains(&format!("a fault at \"{place}\"")), "{response}: {fault}");
        }
    }

    #[test]
    fn the_extras_of_the_official_plugins_are_accepted() {
        let response = json!({
            "status": "SUCCESS",
            "bearerToken": "token",
            "callbackDelaySeconds": 0,
            "callbackContext": null,
            "message": null,
            "nextToken": null,
            "resourceModel": null,
            "resourceModels": null,
        });
        assert_eq!(envelope_fault(&response), None);
    }
}
