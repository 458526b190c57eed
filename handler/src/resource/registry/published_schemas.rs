//! Checks that the JSON Schemas in `docs/schemas/` describe the request and the event as they are.

use std::path::Path;

use schemars::generate::SchemaSettings;

use super::envelope::Request;
use super::response::Event;

#[test]
fn the_published_schemas_are_current() {
    let settings = SchemaSettings::draft07;
    let request = settings().into_generator().into_root_schema_for::<Request>();
    let event = settings().for_serialize().into_generator().into_root_schema_for::<Event>();
    let files = [("docs/schemas/request.json", &request), ("docs/schemas/progress-event.json", &event)];
    for (file, schema) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
        // The same text whether or not serde_json has `preserve_order`.
        let mut schema = schema.clone();
        schema.ensure_object().sort_keys();
        schema.ensure_object().values_mut().for_each(serde_json::Value::sort_all_objects);
        let derived = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("OVERWRITE").is_some() {
            std::fs::write(&path, &derived).unwrap();
        }
        assert_eq!(std::fs::read_to_string(&path).unwrap(), derived, "{file} is stale: run with OVERWRITE=1");
    }
}
