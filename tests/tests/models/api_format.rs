//! Models in a service's spelling.

use cfn_handler::{ApiFormat, ErrorCode, Resource};
use cfn_tests::shelf::{ResourceModel, Slot};
use serde_json::{Value, json};

use crate::hazards::{maps, unions};

fn shelf() -> ResourceModel {
    let properties = json!({
        "Name": "pantry", "Arn": "arn", "MaxLoadKg": 8, "Tags": [],
        "Slots": [{ "Label": "007", "Width": 3 }], "Metadata": { "KeptAsIs": { "Inner": null } },
    });
    ResourceModel::from_properties(properties).unwrap()
}

#[test]
fn only_the_keys_of_properties_are_respelled() {
    let expected = |load_key: &str| {
        json!({
            "name": "pantry", "arn": "arn", load_key: 8, "tags": [],
            "slots": [{ "label": "007", "width": 3 }], "metadata": { "KeptAsIs": { "Inner": null } },
        })
    };
    assert_eq!(ApiFormat::snake_case().write(&shelf()).unwrap(), expected("max_load_kg"));
    assert_eq!(ApiFormat::camel_case().write(&shelf()).unwrap(), expected("maxLoadKg"));

    let model = json!({ "Rooms": { "BigHall": { "Seats": 9 } }, "Mixed": { "Name": "n", "x-On": true } });
    let format = ApiFormat::<maps::ResourceModel>::snake_case().rename("/Rooms/*/Seats", "chairs");
    let written = format.write(&Resource::from_properties(model).unwrap()).unwrap();
    assert_eq!(
        written,
        json!({ "rooms": { "BigHall": { "chairs": 9 } }, "mixed": { "name": "n", "x-On": true } })
    );
}

#[test]
fn exceptions_apply_at_their_paths() {
    let format =
        ApiFormat::snake_case().rename("/Name", "title").keep_keys("/Slots").rename("/Slots/*/Width", "w");
    let format = format.never_send("/Arn").skip("/Tags").skip("/Metadata");
    let mut written = format.write(&shelf()).unwrap();
    assert_eq!(
        written,
        json!({ "title": "pantry", "max_load_kg": 8, "slots": [{ "Label": "007", "w": 3 }] })
    );

    written["arn"] = "arn".into();
    written["tags"] = json!(["env:test"]);
    assert_eq!(format.read(written).unwrap(), ResourceModel { tags: None, metadata: None, ..shelf() });

    let slot: Slot = format.read_at("/Slots/*", json!({ "Label": "a", "w": "2" })).unwrap();
    assert_eq!(format.write_at("/Slots/*", &slot).unwrap(), json!({ "Label": "a", "w": 2 }));
}

#[test]
fn reading_ignores_unknown_keys_and_nulls() {
    let answer = json!({
        "name": 7, "Name": "other", "arn": null, "owner": { "a": 1 }, "metadata": null,
        "slots": [null, { "label": "a", "width": null, "made_at": 1 }],
    });
    let model: ResourceModel = ApiFormat::snake_case().read(answer).unwrap();
    assert_eq!(json!(model), json!({ "Name": "7", "Slots": [{ "Label": "a" }] }));

    let answer =
        json!({ "counted": { "a": 1, "b": null }, "mixed": { "Name": true, "x-on": true, "etag": "e" } });
    let model: maps::ResourceModel = ApiFormat::snake_case().read(answer).unwrap();
    assert_eq!(json!(model), json!({ "Counted": { "a": 1 }, "Mixed": { "x-on": true } }));

    let answer = json!({ "member": { "user": null, "group": { "size": 2 } } });
    let model: unions::ResourceModel = ApiFormat::snake_case().read(answer).unwrap();
    assert_eq!(json!(model), json!({ "Member": { "Group": { "Size": 2 } } }));
}

#[test]
fn a_mismatch_is_the_services_fault() {
    let cases = [
        (json!({ "slots": [{ "label": "a", "width": "hunter2" }] }), "/Slots/0/Width: expected an integer"),
        (json!({ "slots": [{ "label": null }] }), "/Slots/0/Label: this property is required"),
        (json!([]), "expected an object"),
        (Value::Null, "missing or null"),
    ];
    for (answer, reason) in cases {
        let error = ApiFormat::<ResourceModel>::snake_case().read(answer).unwrap_err();
        assert_eq!(error.code(), ErrorCode::GeneralServiceException);
        assert!(error.message().contains(reason) && !format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

#[test]
fn a_wrong_path_or_a_shared_key_is_the_handlers_bug() {
    for path in ["/Nmae", "/Slots/0/Label", "/Slots/*", "/Metadata/Inner", ""] {
        let error = ApiFormat::snake_case().skip(path).write(&shelf()).unwrap_err();
        assert!(
            error.code() == ErrorCode::InternalFailure && error.message().contains("no property"),
            "{path}"
        );
    }
    let error = ApiFormat::snake_case().skip("/Slots/*/Label").write(&shelf()).unwrap_err();
    assert!(error.message().contains("cannot be skipped"), "{error:?}");
    let by_key = ApiFormat::<maps::ResourceModel>::snake_case().write_at("/Rooms/hall", &json!({}));
    assert_eq!(by_key.unwrap_err().code(), ErrorCode::InternalFailure);

    let format = ApiFormat::snake_case().rename("/Arn", "name");
    for error in [format.write(&shelf()).unwrap_err(), format.read(json!({ "name": "n" })).unwrap_err()] {
        assert!(error.message().contains("have the key `name`"), "{error:?}");
    }
}
