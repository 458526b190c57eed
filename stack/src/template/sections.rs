//! Checks the sections of a template, and takes out what deploying needs.

use cfn_schema::{child_pointer, scalar_text};
use serde_json::{Value, json};

use super::expression::{Expression, Parser, Section};
use super::{Declaration, Flaw, OutputDeclaration, Template, parameters};

const FORMAT_VERSION: &str = "2010-09-09";
const SECTIONS: [&str; 8] = [
    "AWSTemplateFormatVersion",
    "Description",
    "Metadata",
    "Parameters",
    "Mappings",
    "Conditions",
    "Resources",
    "Outputs",
];
const RESOURCE_KEYS: [&str; 7] =
    ["Type", "Properties", "Condition", "DependsOn", "DeletionPolicy", "UpdateReplacePolicy", "Metadata"];

pub(super) fn parse(value: &Value) -> Template {
    let mut parser = Parser::new(value);
    let mut template = Template { value: value.clone(), ..Template::default() };
    if !value.is_object() {
        template
            .flaws
            .push(Flaw::new("", "Template format error: expected an object with a Resources section"));
        return template;
    }
    parser.allow_keys(value, "", &SECTIONS);
    if value.get("AWSTemplateFormatVersion").is_some_and(|version| version != FORMAT_VERSION) {
        parser.flaw(
            "/AWSTemplateFormatVersion",
            format!("Template format error: the only version is {FORMAT_VERSION}"),
        );
    }
    if value.get("Description").is_some_and(|text| {
        text.is_array() || text.is_object() || text.as_str().is_some_and(|text| text.len() > 1024)
    }) {
        parser.flaw(
            "/Description",
            "Template format error: the description must be a string of at most 1024 bytes",
        );
    }
    for (name, pointer, declared) in parser.entries("Parameters", 200) {
        if parser.allow_keys(declared, &pointer, &parameters::KEYS) {
            parser.flaws.extend(parameters::check_declaration(&pointer, declared));
        }
        if value["Resources"].get(name).is_some() {
            parser.flaw(
                &pointer,
                format!("Template format error: {name} names both a parameter and a resource"),
            );
        }
    }
    for (_, pointer, mapping) in parser.entries("Mappings", 200) {
        parser.mapping(&pointer, mapping);
    }
    parser.section = Section::Conditions;
    for (name, pointer, condition) in parser.entries("Conditions", usize::MAX) {
        template.conditions.insert(name.clone(), parser.condition(condition, &pointer));
    }
    parser.section = Section::Resources;
    for (id, pointer, declared) in parser.entries("Resources", 500) {
        template.resources.insert(id.clone(), parser.resource(pointer, declared));
    }
    if template.resources.is_empty() {
        parser.flaw("/Resources", "Template format error: At least one Resources member must be defined.");
    }
    parser.section = Section::Outputs;
    for (name, pointer, declared) in parser.entries("Outputs", 200) {
        template.outputs.insert(name.clone(), parser.output(pointer, declared));
    }
    Template { flaws: parser.flaws, references: parser.references, ..template }
}

impl<'t> Parser<'t> {
    /// The name, pointer and value of each entry of a section.
    fn entries(&mut self, section: &str, limit: usize) -> Vec<(&'t String, String, &'t Value)> {
        let (pointer, content) = (child_pointer("", section), &self.template[section]);
        if !content.is_object() && !content.is_null() {
            self.flaw(&pointer, format!("Template format error: {section} must be an object"));
        }
        let entries = content.as_object().into_iter().flatten();
        let entries: Vec<_> =
            entries.map(|(name, value)| (name, child_pointer(&pointer, name), value)).collect();
        if entries.len() > limit {
            let (what, count) = (section.to_lowercase(), entries.len());
            self.flaw(
                &pointer,
                format!(
                    "Template format error: Number of {what}, {count}, is \
                     greater than maximum allowed, {limit}"
                ),
            );
        }
        for (name, pointer, _) in &entries {
            let what = section.trim_end_matches('s');
            if name.starts_with("Fn::") {
                self.flaw(pointer, format!("{name} is not supported in local stacks"));
            } else if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) {
                self.flaw(pointer, format!("Template format error: {what} name {name} is non alphanumeric."));
            } else if name.len() > 255 {
                self.flaw(
                    pointer,
                    format!("Template format error: {what} name is longer than 255 characters"),
                );
            }
        }
        entries
    }

    /// Returns whether `value` is an object.
    fn allow_keys(&mut self, value: &Value, pointer: &str, allowed: &[&str]) -> bool {
        let Some(entries) = value.as_object() else {
            self.flaw(pointer, "Template format error: expected an object");
            return false;
        };
        for key in entries.keys().filter(|key| !allowed.contains(&key.as_str())) {
            let message =
                format!("{key} is not supported here; the supported keys are {}", allowed.join(", "));
            self.flaw(&child_pointer(pointer, key), message);
        }
        true
    }

    fn mapping(&mut self, pointer: &str, mapping: &Value) {
        let is_plain = |value: &Value| scalar_text(value).is_some();
        let Some(rows) = mapping.as_object() else {
            return self.flaw(pointer, "Template format error: Every Mappings member must be a map");
        };
        for (key, row) in rows {
            let cells = row.as_object().map(|cells| cells.values());
            let fits = |cell: &Value| {
                is_plain(cell) || cell.as_array().is_some_and(|items| items.iter().all(is_plain))
            };
            if !cells.is_some_and(|mut cells| cells.all(fits)) {
                let message = "Template format error: Every Mappings attribute must be \
                     a String or a List, two keys down";
                self.flaw(&child_pointer(pointer, key), message);
            }
        }
    }

    fn guard(&mut self, pointer: &str, declared: &Value) -> Option<String> {
        self.condition_name(declared.get("Condition")?, &child_pointer(pointer, "Condition"))
    }

    fn resource(&mut self, pointer: String, declared: &Value) -> Declaration {
        let at = |key| child_pointer(&pointer, key);
        let type_name = declared["Type"].as_str().unwrap_or_default().to_owned();
        if self.allow_keys(declared, &pointer, &RESOURCE_KEYS) && type_name.is_empty() {
            self.flaw(
                &at("Type"),
                "Template format error: Every Resources object must contain a Type member.",
            );
        }
        let mut depends_on = Vec::new();
        let named = declared
            .get("DependsOn")
            .map(|named| named.as_array().map_or(std::slice::from_ref(named), Vec::as_slice));
        for name in named.unwrap_or_default() {
            match scalar_text(name) {
                Some(name) => depends_on.extend(self.reference(&name, None, &at("DependsOn"))),
                None => self.flaw(
                    &at("DependsOn"),
                    "Template format error: DependsOn must be a string or list of strings.",
                ),
            }
        }
        let mut part = |key, default: Value| match declared.get(key).filter(|value| !value.is_null()) {
            Some(value) => self.expression(value, &at(key)),
            None => Expression::Literal(default),
        };
        let properties = part("Properties", json!({}));
        let deletion_policy = part("DeletionPolicy", "Delete".into());
        let replace_policy = part("UpdateReplacePolicy", "Delete".into());
        let condition = self.guard(&pointer, declared);
        Declaration { pointer, type_name, condition, depends_on, properties, deletion_policy, replace_policy }
    }

    fn output(&mut self, pointer: String, declared: &Value) -> OutputDeclaration {
        let at = |key| child_pointer(&pointer, key);
        self.allow_keys(declared, &pointer, &["Value", "Description", "Condition", "Export"]);
        let value = match declared.get("Value") {
            Some(value) => self.expression(value, &at("Value")),
            None => self
                .invalid(&pointer, "Template format error: Every Outputs member must contain a Value object"),
        };
        let export = declared.get("Export").map(|export| {
            self.allow_keys(export, &at("Export"), &["Name"]);
            self.expression(&export["Name"], &child_pointer(&at("Export"), "Name"))
        });
        let description = scalar_text(&declared["Description"]).map(String::from);
        OutputDeclaration { condition: self.guard(&pointer, declared), pointer, description, value, export }
    }
}
