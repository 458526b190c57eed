//! Parses the sections of a template, and holds each to the service's rules and limits.

use cfn_schema::{child_pointer, scalar_text};
use serde_json::{Value, json};

use super::parser::{Parser, one_or_many};
use crate::template::expression::{Expression, Reference, Section};
use crate::template::parameters::declaration;
use crate::template::parsed::{CUSTOM_PREFIX, Declaration, OutputDeclaration, Template, UNNAMED_CUSTOM_TYPE};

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
const OUTPUT_KEYS: [&str; 4] = ["Value", "Description", "Condition", "Export"];

const MAX_DESCRIPTION_BYTES: usize = 1024;
const MAX_NAME_LENGTH: usize = 255;
const MAX_PARAMETERS: usize = 200;
const MAX_MAPPINGS: usize = 200;
const MAX_RESOURCES: usize = 500;
const MAX_OUTPUTS: usize = 200;

/// One named entry of a section.
struct Member<'t> {
    name: &'t String,
    pointer: String,
    value: &'t Value,
}

/// Parses a template that has no file.
pub(crate) fn from_value(value: &Value) -> Template {
    let mut parser = Parser::new(value);
    let mut template = Template { value: value.clone(), ..Template::default() };
    if value.is_object() {
        parser.sections(&mut template);
    } else {
        parser.flaw("", "Template format error: expected an object with a Resources section");
    }
    Template { flaws: parser.flaws, references: parser.references, ..template }
}

impl<'t> Parser<'t> {
    fn sections(&mut self, template: &mut Template) {
        self.check_header();
        for member in self.members("Parameters", MAX_PARAMETERS) {
            self.check_parameter(&member);
        }
        for member in self.members("Mappings", MAX_MAPPINGS) {
            self.check_mapping(&member);
        }

        self.section = Section::Conditions;
        for member in self.members("Conditions", usize::MAX) {
            template.conditions.insert(member.name.clone(), self.condition(member.value, &member.pointer));
        }

        self.section = Section::Resources;
        for member in self.members("Resources", MAX_RESOURCES) {
            template.resources.insert(member.name.clone(), self.resource(member));
        }
        if template.resources.is_empty() {
            self.flaw("/Resources", "Template format error: At least one Resources member must be defined.");
        }

        self.section = Section::Outputs;
        for member in self.members("Outputs", MAX_OUTPUTS) {
            template.outputs.insert(member.name.clone(), self.output(member));
        }
    }

    /// Checks the names of the sections, the version and the description.
    fn check_header(&mut self) {
        let template = self.template;
        self.check_keys(template, "", &SECTIONS);
        if template.get("AWSTemplateFormatVersion").is_some_and(|version| version != FORMAT_VERSION) {
            let message = format!("Template format error: the only version is {FORMAT_VERSION}");
            self.flaw("/AWSTemplateFormatVersion", message);
        }
        let description_fits = match &template["Description"] {
            Value::Array(_) | Value::Object(_) => false,
            Value::String(text) => text.len() <= MAX_DESCRIPTION_BYTES,
            _ => true,
        };
        if !description_fits {
            let message = format!(
                "Template format error: the description must be a string of at most \
                 {MAX_DESCRIPTION_BYTES} bytes"
            );
            self.flaw("/Description", message);
        }
    }

    /// The entries of a section, whose number and names are checked on the way.
    fn members(&mut self, section: &str, limit: usize) -> Vec<Member<'t>> {
        let pointer = child_pointer("", section);
        let entries = match &self.template[section] {
            Value::Object(entries) => entries,
            Value::Null => return Vec::new(),
            _ => {
                self.flaw(&pointer, format!("Template format error: {section} must be an object"));
                return Vec::new();
            }
        };
        if entries.len() > limit {
            let message = format!(
                "Template format error: Number of {}, {}, is greater than maximum allowed, {limit}",
                section.to_lowercase(),
                entries.len()
            );
            self.flaw(&pointer, message);
        }
        let mut members = Vec::new();
        for (name, value) in entries {
            let member = Member { name, pointer: child_pointer(&pointer, name), value };
            self.check_name(section, &member);
            members.push(member);
        }
        members
    }

    fn check_name(&mut self, section: &str, Member { name, pointer, .. }: &Member) {
        let noun = section.trim_end_matches('s');
        if name.starts_with("Fn::") {
            self.flaw(pointer, format!("{name} is not supported in local stacks"));
        } else if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) {
            self.flaw(pointer, format!("Template format error: {noun} name {name} is non alphanumeric."));
        } else if name.len() > MAX_NAME_LENGTH {
            let message =
                format!("Template format error: {noun} name is longer than {MAX_NAME_LENGTH} characters");
            self.flaw(pointer, message);
        }
    }

    /// Checks that `value` is an object with no other keys than these.
    fn check_keys(&mut self, value: &Value, pointer: &str, allowed: &[&str]) {
        let Some(entries) = value.as_object() else {
            return self.flaw(pointer, "Template format error: expected an object");
        };
        for key in entries.keys().filter(|key| !allowed.contains(&key.as_str())) {
            let message =
                format!("{key} is not supported here; the supported keys are {}", allowed.join(", "));
            self.flaw(&child_pointer(pointer, key), message);
        }
    }

    fn check_parameter(&mut self, Member { name, pointer, value }: &Member) {
        self.check_keys(value, pointer, &declaration::KEYS);
        if value.is_object() {
            self.flaws.extend(declaration::flaws(pointer, value));
        }
        if self.template["Resources"].get(name).is_some() {
            self.flaw(
                pointer,
                format!("Template format error: {name} names both a parameter and a resource"),
            );
        }
    }

    fn check_mapping(&mut self, Member { pointer, value, .. }: &Member) {
        let Some(rows) = value.as_object() else {
            return self.flaw(pointer, "Template format error: Every Mappings member must be a map");
        };
        let is_valid_cell = |cell| one_or_many(cell).iter().all(|item| scalar_text(item).is_some());
        for (key, row) in rows {
            let is_valid_row = row.as_object().is_some_and(|cells| cells.values().all(is_valid_cell));
            if !is_valid_row {
                let message = "Template format error: Every Mappings attribute must be \
                     a String or a List, two keys down";
                self.flaw(&child_pointer(pointer, key), message);
            }
        }
    }

    fn resource(&mut self, member: Member) -> Declaration {
        let type_name = member.value["Type"].as_str().unwrap_or_default().to_owned();
        let mut keys = RESOURCE_KEYS.to_vec();
        // Older templates give a custom resource a `Version`, which has no effect.
        if type_name.starts_with(CUSTOM_PREFIX) || type_name == UNNAMED_CUSTOM_TYPE {
            keys.push("Version");
        }
        self.check_keys(member.value, &member.pointer, &keys);
        if member.value.is_object() && type_name.is_empty() {
            let message = "Template format error: Every Resources object must contain a Type member.";
            self.flaw(&child_pointer(&member.pointer, "Type"), message);
        }
        Declaration {
            type_name,
            depends_on: self.depends_on(&member),
            properties: self.optional(&member, "Properties", json!({})),
            deletion_policy: self.optional(&member, "DeletionPolicy", json!("Delete")),
            replace_policy: self.optional(&member, "UpdateReplacePolicy", json!("Delete")),
            condition: self.own_condition(&member),
            pointer: member.pointer,
        }
    }

    fn depends_on(&mut self, member: &Member) -> Vec<Reference> {
        let Some(written) = member.value.get("DependsOn") else { return Vec::new() };
        let pointer = child_pointer(&member.pointer, "DependsOn");
        let mut references = Vec::new();
        for name in one_or_many(written) {
            match scalar_text(name) {
                Some(name) => references.extend(self.reference(&name, None, &pointer)),
                None => {
                    let message = "Template format error: DependsOn must be a string or list of strings.";
                    self.flaw(&pointer, message);
                }
            }
        }
        references
    }

    /// The expression under a key that may be absent or null.
    fn optional(&mut self, member: &Member, key: &str, default: Value) -> Expression {
        match &member.value[key] {
            Value::Null => Expression::Literal(default),
            value => self.expression(value, &child_pointer(&member.pointer, key)),
        }
    }

    /// The `Condition` of a resource or an output.
    fn own_condition(&mut self, member: &Member) -> Option<String> {
        let written = member.value.get("Condition")?;
        self.condition_name(written, &child_pointer(&member.pointer, "Condition"))
    }

    fn output(&mut self, member: Member) -> OutputDeclaration {
        self.check_keys(member.value, &member.pointer, &OUTPUT_KEYS);
        let value = match member.value.get("Value") {
            Some(value) => self.expression(value, &child_pointer(&member.pointer, "Value")),
            None => {
                let message = "Template format error: Every Outputs member must contain a Value object";
                self.invalid(&member.pointer, message)
            }
        };
        OutputDeclaration {
            value,
            export: self.export_name(&member),
            description: scalar_text(&member.value["Description"]).map(String::from),
            condition: self.own_condition(&member),
            pointer: member.pointer,
        }
    }

    fn export_name(&mut self, output: &Member) -> Option<Expression> {
        let export = output.value.get("Export")?;
        let pointer = child_pointer(&output.pointer, "Export");
        self.check_keys(export, &pointer, &["Name"]);
        Some(self.expression(&export["Name"], &child_pointer(&pointer, "Name")))
    }
}
