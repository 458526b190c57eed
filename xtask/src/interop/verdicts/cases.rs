//! The projects and handlers that both suites judge, each with the verdicts that it must get.

use serde_json::{Value, json};

use super::service::{Project, Quirk, failure};
use Expected::{BothFail, BothPass, OnlyOursFails, OnlyOursWarns, OnlyTheirsFails};

/// The verdicts. A name is that of our check which must fail or warn.
#[derive(Clone, Copy, Debug)]
pub enum Expected {
    BothPass,
    BothFail(&'static str),
    OnlyOursWarns(&'static str),
    OnlyOursFails(&'static str),
    /// A deliberate difference, with its reason. `docs/testing.md` lists each.
    OnlyTheirsFails(#[expect(dead_code, reason = "it is there to be read, and shown by Debug")] &'static str),
}

pub struct Case {
    pub name: &'static str,
    pub expected: Expected,
    pub change: fn(&mut Project),
    pub quirk: Quirk,
}

const fn handler(name: &'static str, expected: Expected, quirk: Quirk) -> Case {
    Case { name, expected, change: |_| (), quirk }
}

const fn project(name: &'static str, expected: Expected, change: fn(&mut Project)) -> Case {
    Case { name, expected, change, quirk: |_, _| () }
}

/// Sets a property of the model that the response has, if the request is for this action.
fn set_in(action: &str, request: &Value, response: &mut Value, name: &str, value: Value) {
    if request["action"] == action
        && let Some(model) = response.get_mut("resourceModel")
    {
        model[name] = value;
    }
}

fn is_sent(request: &Value, name: &str) -> bool {
    !request["requestData"]["resourceProperties"][name].is_null()
}

fn without_name(project: &mut Project) {
    for inputs in [&mut project.create, &mut project.update] {
        inputs.as_object_mut().expect("inputs are objects").remove("Name");
    }
}

pub const CASES: &[Case] = &[
    handler("sound_with_nulls", BothPass, |request, response| {
        if request["action"] == "LIST" || response["status"] == "FAILED" {
            response["resourceModel"] = Value::Null;
        }
        for key in ["callbackContext", "message", "nextToken", "resourceModels"] {
            response.as_object_mut().expect("a response is an object").entry(key).or_insert(Value::Null);
        }
    }),
    project("generated_identifier", BothPass, |project| {
        project.schema["primaryIdentifier"] = json!(["/properties/Arn"]);
    }),
    project("update_changes_create_only", OnlyOursWarns("inputs"), |project| {
        project.schema["createOnlyProperties"] = json!(["/properties/Name", "/properties/Lid"]);
    }),
    handler("update_needs_attribute", OnlyOursFails("stringified_scalars"), |request, response| {
        if request["action"] == "UPDATE" && response["status"] == "SUCCESS" && !is_sent(request, "Arn") {
            *response = failure("InvalidRequest");
        }
    }),
    handler("update_refuses_attribute", BothFail("update_read"), |request, response| {
        if request["action"] == "UPDATE" && response["status"] == "SUCCESS" && is_sent(request, "Arn") {
            *response = failure("InvalidRequest");
        }
    }),
    project("no_update_file", BothFail("update_read"), |project| project.update = Value::Null),
    project("update_renames", BothFail("update_read"), |project| project.update["Name"] = "jam".into()),
    project("name_left_to_the_service", BothFail("create_create"), without_name),
    project("quoted_number", BothFail("create_delete"), |project| project.create["Size"] = "1".into()),
    project("tags_promised_and_not_sent", BothFail("create_taggable"), |project| {
        project.schema["properties"]["Tags"] = json!({ "type": "object" });
        project.schema["tagging"] = json!({ "taggable": true });
    }),
    project("identifier_of_zero", BothFail("identifier_returned"), |project| {
        project.schema["primaryIdentifier"] = json!(["/properties/Size"]);
        project.schema["createOnlyProperties"] = json!(["/properties/Size"]);
        project.create["Size"] = 0.into();
        project.update["Size"] = 0.into();
    }),
    handler("failure_with_a_page", BothFail("progress_event"), |_, response| {
        if response["status"] == "FAILED" {
            response["resourceModels"] = json!([]);
        }
    }),
    handler("null_error_code", BothFail("progress_event"), |_, response| {
        if response["status"] == "SUCCESS" {
            response["errorCode"] = Value::Null;
        }
    }),
    handler("null_model_after_delete", BothFail("progress_event"), |request, response| {
        if request["action"] == "DELETE" {
            response["resourceModel"] = Value::Null;
        }
    }),
    handler("needs_a_stack", BothFail("create_delete"), |request, response| {
        if request["stackId"].is_null() && response["status"] == "SUCCESS" {
            *response = failure("InternalFailure");
        }
    }),
    handler("no_message", BothFail("update_without_create"), |_, response| response["message"] = Value::Null),
    handler("leak", BothFail("write_only"), |request, response| {
        set_in("CREATE", request, response, "Code", "sesame".into());
    }),
    handler("fraction_in_a_set", BothFail("create_delete"), |request, response| {
        set_in("CREATE", request, response, "Weights", json!([40.0, 2]));
    }),
    Case {
        name: "read_differs_from_update",
        expected: BothFail("update_read"),
        change: |project| project.update = json!({ "Name": "honey" }),
        quirk: |request, response| set_in("UPDATE", request, response, "Lid", "Default".into()),
    },
    Case {
        name: "transform",
        expected: OnlyTheirsFails("`cfn test` runs a transform as jq, and only with pyjq installed"),
        change: |project| {
            project.schema["propertyTransform"] = json!({ "/properties/Lid": "$lowercase(Lid)" })
        },
        quirk: |_, response| {
            if let Some(Value::String(lid)) = response.pointer_mut("/resourceModel/Lid") {
                *lid = lid.to_lowercase();
            }
        },
    },
    project(
        "write_only_in_items",
        OnlyTheirsFails("`cfn test` crashes on a `*` in such a pointer"),
        |project| {
            let key = json!({ "type": "object", "properties": { "Cut": { "type": "string" } }, "additionalProperties": false });
            project.schema["properties"]["Keys"] =
                json!({ "type": "array", "insertionOrder": true, "items": key });
            project.schema["writeOnlyProperties"] = json!(["/properties/Keys/*/Cut"]);
            project.create["Keys"] = json!([{ "Cut": "deep" }]);
        },
    ),
];
