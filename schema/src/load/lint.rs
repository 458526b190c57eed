//! The registry's rules for a provider schema, and mistakes that it lets through.

use serde_json::Value;

use super::facts::DELETE_THEN_CREATE;
use super::{Problem, ProblemKind, Provider, keywords};
use crate::{PropertyPath, child_pointer};

const REGISTRY_MAX_BYTES: usize = 60 * 1024;
const HANDLERS: [&str; 5] = ["create", "read", "update", "delete", "list"];
const BANNED: &str = "if then else not propertyNames additionalItems readOnly writeOnly";
const PROPERTY_KEYWORDS: &str = "$comment $ref additionalProperties allOf anyOf arrayType const contains default \
    dependencies description enum examples exclusiveMaximum exclusiveMinimum format insertionOrder items maxItems \
    maxLength maxProperties maximum minItems minLength minProperties minimum multipleOf oneOf pattern \
    patternProperties properties relationshipRef required title type uniqueItems";
const ROOT_KEYWORDS: &str = "$comment $id $schema additionalIdentifiers additionalProperties allOf anyOf \
    conditionalCreateOnlyProperties createOnlyProperties definitions deprecatedProperties description \
    documentationUrl handlers nonPublicDefinitions nonPublicProperties oneOf primaryIdentifier properties \
    propertyTransform readOnlyProperties replacementStrategy required resourceLink sourceUrl taggable tagging title \
    type typeConfiguration typeName writeOnlyProperties";
const TAGGING_KEYWORDS: &str =
    "cloudFormationSystemTags permissions tagOnCreate tagProperty tagUpdatable taggable";

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn is_name(name: &str, shortest: usize) -> bool {
    (shortest..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric())
}

/// Whether `name` is `Organization::Service::Resource`, each part 2 to 64 letters or digits.
pub fn is_type_name(name: &str) -> bool {
    name.split("::").count() == 3 && name.split("::").all(|part| is_name(part, 2))
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The length of Python's `json.dumps`: a space after each comma and colon, and nothing but ASCII.
fn size_for_cfn(value: &Value) -> usize {
    let escaped = |c: char| if c.is_ascii() { 1 } else { 6 * c.len_utf16() };
    let key = |key: &str| size_for_cfn(&key.into()) + 2;
    match value {
        Value::Array(items) => items.iter().map(|item| size_for_cfn(item) + 2).sum::<usize>().max(2),
        Value::Object(map) => {
            map.iter().map(|(name, item)| key(name) + size_for_cfn(item) + 2).sum::<usize>().max(2)
        }
        scalar => scalar.to_string().chars().map(escaped).sum(),
    }
}

/// What the registry wants of a keyword that loading does not depend on, if `value` is not that.
fn unmet_expectation(keyword: &str, value: &Value) -> Option<&'static str> {
    let is_filled = |list: &Value| list.get(0).is_some();
    let (holds, expectation) = match keyword {
        "$comment" | "description" | "tagProperty" | "title" => (value.is_string(), "a string"),
        "cloudFormationSystemTags" | "tagOnCreate" | "tagUpdatable" | "taggable" => {
            (value.is_boolean(), "true or false")
        }
        "documentationUrl" | "sourceUrl" => {
            (value.as_str().is_some_and(|url| url.starts_with("https://")), "an https URL")
        }
        "examples" | "permissions" => (value.is_array(), "a list"),
        "handlers" | "propertyTransform" | "relationshipRef" | "resourceLink" | "tagging"
        | "typeConfiguration" => (value.is_object(), "an object"),
        "properties" => (entries(value).next().is_some(), "hold at least one property, or remove it"),
        "additionalIdentifiers" => (
            is_filled(value) && value.as_array().into_iter().flatten().all(is_filled),
            "a list of lists of pointers, none empty",
        ),
        "conditionalCreateOnlyProperties"
        | "createOnlyProperties"
        | "deprecatedProperties"
        | "nonPublicDefinitions"
        | "nonPublicProperties"
        | "readOnlyProperties"
        | "writeOnlyProperties" => (is_filled(value), "hold at least one pointer, or remove it"),
        _ => return None,
    };
    (!holds).then_some(expectation)
}

pub(super) fn check(provider: &Provider) -> Vec<Problem> {
    let mut lint = Lint { provider, problems: Vec::new() };
    lint.root();
    lint.handlers();
    lint.tagging();
    lint.lists();
    for (pointer, schema) in keywords::all_subschemas(provider.document()) {
        lint.subschema(&pointer, schema);
        lint.default(&pointer, schema);
    }
    lint.problems
}

struct Lint<'p> {
    provider: &'p Provider,
    problems: Vec<Problem>,
}

impl Lint<'_> {
    fn report(&mut self, kind: ProblemKind, pointer: &str, message: &str, remedy: &str) {
        self.problems.push(self.provider.bundle.problem(kind, pointer, message, remedy));
    }

    fn require(&mut self, holds: bool, pointer: &str, message: &str, remedy: &str) {
        if !holds {
            self.report(ProblemKind::Invalid, pointer, message, remedy);
        }
    }

    fn known_keys(&mut self, pointer: &str, object: &Value, known: &str) {
        for (key, value) in entries(object).filter(|(key, _)| among(known, key)) {
            if let Some(expectation) = unmet_expectation(key, value) {
                let (message, remedy) = (
                    format!("the registry does not allow this value for `{key}`"),
                    format!("Make it {expectation}"),
                );
                self.report(ProblemKind::Invalid, &child_pointer(pointer, key), &message, &remedy);
            }
        }
        for (key, _) in entries(object).filter(|(key, _)| !among(known, key)) {
            let (message, remedy) = match known.split(' ').find(|word| word.eq_ignore_ascii_case(key)) {
                Some(word) => (format!("`{key}` is not a keyword"), format!("Write `{word}`")),
                None if key.ends_with("Only") => {
                    (format!("`{key}` is not allowed"), format!("List the property under `{key}Properties`"))
                }
                None if among(BANNED, key) => {
                    (format!("the registry does not allow `{key}`"), "Check this in the handler".into())
                }
                None => {
                    (format!("`{key}` is not a keyword here"), "Remove it, or correct its spelling".into())
                }
            };
            self.report(ProblemKind::Invalid, &child_pointer(pointer, key), &message, &remedy);
        }
    }

    fn root(&mut self) {
        let root = self.provider.document();
        let well_named = is_type_name(&self.provider.schema().type_name);
        let remedy = "Write Organization::Service::Resource, each part 2 to 64 letters or digits";
        self.require(well_named, "/typeName", "this is not a type name", remedy);
        self.require(
            root.get("description").is_some(),
            "/description",
            "the type has no description",
            "Add one",
        );
        self.require(
            root.get("type").is_none_or(|written| written == "RESOURCE"),
            "/type",
            "the root's `type` can only be RESOURCE",
            "Remove it",
        );
        let strategies = ["create_then_delete", DELETE_THEN_CREATE];
        let known_strategy = root
            .get("replacementStrategy")
            .is_none_or(|written| strategies.iter().any(|known| written == known));
        self.require(
            known_strategy,
            "/replacementStrategy",
            "this is not a strategy",
            "Write create_then_delete or delete_then_create",
        );
        let size = size_for_cfn(root);
        let message = format!(
            "the schema has {size} bytes as `cfn` counts them, and it takes at most {REGISTRY_MAX_BYTES}"
        );
        self.require(size <= REGISTRY_MAX_BYTES, "", &message, "Shorten the descriptions");
        for pointer in [keywords::MODEL, keywords::CONFIGURATION] {
            if let Some(object) = root.pointer(pointer) {
                self.require(
                    object.get("properties").is_some(),
                    pointer,
                    "`properties` is missing",
                    "Declare at least one property",
                );
                let is_closed = object.get("additionalProperties").is_some();
                self.require(
                    is_closed,
                    pointer,
                    "`additionalProperties` is missing",
                    "Add \"additionalProperties\": false",
                );
            }
        }
        for (name, _) in entries(&root["typeConfiguration"]["properties"]) {
            let pointer = child_pointer("/typeConfiguration/properties", name);
            self.require(
                !name.starts_with("CloudFormation"),
                &pointer,
                "names that start with CloudFormation are reserved",
                "Rename it",
            );
        }
    }

    fn handlers(&mut self) {
        let handlers = &self.provider.document()["handlers"];
        self.known_keys("/handlers", handlers, &HANDLERS.join(" "));
        for (name, handler) in entries(handlers) {
            let pointer = child_pointer("/handlers", name);
            self.known_keys(
                &pointer,
                handler,
                if name == "list" {
                    "handlerSchema permissions timeoutInMinutes"
                } else {
                    "permissions timeoutInMinutes"
                },
            );
            let has_permissions =
                handler["permissions"].as_array().is_some_and(|list| list.iter().all(Value::is_string));
            self.require(
                has_permissions,
                &pointer,
                "the handler has no list of `permissions`",
                "List the IAM actions that it needs, or []",
            );
            let in_range = handler
                .get("timeoutInMinutes")
                .is_none_or(|minutes| minutes.as_u64().is_some_and(|m| (2..=2160).contains(&m)));
            self.require(
                in_range,
                &child_pointer(&pointer, "timeoutInMinutes"),
                "this timeout is not allowed",
                "Choose 2 to 2160 minutes",
            );
        }
        let provider = self.provider;
        for name in ["create", "read", "delete"].into_iter().filter(|name| !provider.has_handler(name)) {
            self.report(
                ProblemKind::Advice,
                "/handlers",
                &format!("a stack cannot use a type without `{name}`"),
                "Declare that handler",
            );
        }
    }

    fn tagging(&mut self) {
        let root = self.provider.document();
        let Some(tagging) = root.get("tagging") else { return };
        self.known_keys("/tagging", tagging, TAGGING_KEYWORDS);
        self.require(
            tagging.get("taggable").is_some(),
            "/tagging",
            "`taggable` is missing",
            "Set it to true or false",
        );
        self.require(
            root.get("taggable").is_none(),
            "/taggable",
            "`taggable` cannot stand beside `tagging`",
            "Remove it",
        );
        let has_property =
            !self.provider.tagging().is_declared() || self.provider.schema().tag_property.is_some();
        self.require(
            has_property,
            "/tagging",
            "the type is taggable but has no tag property",
            "Add `Tags`, or set `tagProperty`",
        );
    }

    fn lists(&mut self) {
        let schema = self.provider.schema();
        let overlaps = [
            (
                "/conditionalCreateOnlyProperties",
                &schema.conditional_create_only,
                &schema.create_only,
                "create-only",
            ),
            (
                "/conditionalCreateOnlyProperties",
                &schema.conditional_create_only,
                &schema.read_only,
                "read-only",
            ),
            (
                "/writeOnlyProperties",
                &schema.write_only,
                &schema.primary_identifier,
                "part of the identifier",
            ),
        ];
        for (pointer, list, other, role) in overlaps {
            for path in list.iter().filter(|path| other.contains(path)) {
                self.report(
                    ProblemKind::Invalid,
                    pointer,
                    &format!("{path} is also {role}"),
                    "Remove it from one list",
                );
            }
        }
        let is_fixed = |path: &&PropertyPath| {
            schema
                .read_only
                .iter()
                .chain(&schema.create_only)
                .any(|fixed| path.segments().starts_with(fixed.segments()))
        };
        for path in schema.primary_identifier.iter().filter(|path| !is_fixed(path)) {
            let message = format!("{path} identifies the resource but could be updated");
            self.report(
                ProblemKind::Advice,
                "/primaryIdentifier",
                &message,
                "Make it read-only or create-only",
            );
        }
        for field in schema[schema.model].fields().iter().filter(|field| field.required) {
            if schema.read_only.iter().any(|path| path.segments() == [field.name.as_str()]) {
                let message = format!("{} is required, but being read-only it cannot be given", field.name);
                self.report(ProblemKind::Advice, "/required", &message, "Remove it from `required`");
            }
        }
        for written in self.provider.transform_keys() {
            if written
                .strip_prefix("/properties/")
                .and_then(|path| schema.shape_at(&PropertyPath::new(path)))
                .is_none()
            {
                let pointer = child_pointer("/propertyTransform", written);
                self.report(
                    ProblemKind::DeadPointer,
                    &pointer,
                    "this names no property",
                    "Correct the pointer",
                );
            }
        }
    }

    fn subschema(&mut self, pointer: &str, schema: &Value) {
        self.known_keys(
            pointer,
            schema,
            if pointer == keywords::MODEL { ROOT_KEYWORDS } else { PROPERTY_KEYWORDS },
        );
        let is_allowed = schema.is_object()
            || pointer.ends_with("/additionalProperties")
            || pointer.contains("/patternProperties/");
        self.require(
            is_allowed,
            pointer,
            "the registry does not allow true or false as a schema",
            "Write an object with a `type`",
        );
        let has = |keyword| schema.get(keyword).is_some();
        let at = |keyword| child_pointer(pointer, keyword);
        let only_false = schema.get("additionalProperties").is_none_or(|written| written == false);
        self.require(
            only_false,
            &at("additionalProperties"),
            "the registry allows only false here",
            "Use `patternProperties` for a map",
        );
        self.require(
            !schema["items"].is_array(),
            &at("items"),
            "the registry does not allow tuples",
            "Give one schema for all items",
        );
        let is_mixed = has("properties") && has("patternProperties");
        self.require(
            !is_mixed,
            pointer,
            "`properties` cannot stand beside `patternProperties`",
            "Move the map to a property of its own",
        );
        let is_typed = has("type") || !(has("enum") || has("const"));
        self.require(is_typed, pointer, "`enum` and `const` need a `type`", "Add the type of the values");
        let known_array_type =
            schema.get("arrayType").is_none_or(|written| written == "Standard" || written == "AttributeList");
        self.require(
            known_array_type,
            &at("arrayType"),
            "this is not an array type",
            "Write Standard or AttributeList",
        );
        let is_misplaced = has("arrayType") && schema["type"].as_str().is_some_and(|name| name != "array");
        self.require(!is_misplaced, &at("arrayType"), "`arrayType` is only for arrays", "Remove it");
        for keyword in ["definitions", "properties"] {
            for (name, _) in entries(&schema[keyword]) {
                self.require(
                    is_name(name, 1),
                    &child_pointer(&at(keyword), name),
                    "this name is not allowed",
                    "Use 1 to 64 letters and digits",
                );
            }
        }
        if has("properties") && schema["additionalProperties"] == false {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            for name in required.filter(|name| schema["properties"].get(name).is_none()) {
                let message = format!("{name} is required but not declared, so no value is valid");
                self.report(
                    ProblemKind::DeadPointer,
                    &at("required"),
                    &message,
                    "Declare it, or remove it from `required`",
                );
            }
        }
    }

    fn default(&mut self, pointer: &str, schema: &Value) {
        let Some(default) = schema.get("default") else { return };
        let Some(target) = self.provider.bundle.reference_chain(schema).last() else { return };
        let fits = |name: &Value| match name.as_str() {
            Some("array") => default.is_array(),
            Some("boolean") => default.is_boolean(),
            Some("integer") => default.as_f64().is_some_and(|number| number.fract() == 0.0),
            Some("null") => default.is_null(),
            Some("number") => default.is_number(),
            Some("object") => default.is_object(),
            Some("string") => default.is_string(),
            _ => true,
        };
        let pointer = child_pointer(pointer, "default");
        if !target["type"].as_array().map_or_else(|| fits(&target["type"]), |names| names.iter().any(fits)) {
            let message = format!("the default is not of type {}", target["type"]);
            self.report(ProblemKind::BadDefault, &pointer, &message, "Change the default, or remove it");
        } else if target["enum"].as_array().is_some_and(|listed| !listed.contains(default)) {
            self.report(
                ProblemKind::BadDefault,
                &pointer,
                "the default is not among the `enum` values",
                "Choose one of them",
            );
        }
    }
}
