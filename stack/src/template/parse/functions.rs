//! Parses a value, with the intrinsic functions in it.

use std::collections::BTreeMap;

use cfn_schema::{child_pointer, scalar_text};
use serde_json::{Map, Value};

use super::parser::{Parser, items_of, one_or_many};
use crate::template::expression::{Call, Expression, Function, If};

impl Parser<'_> {
    pub(super) fn expression(&mut self, value: &Value, pointer: &str) -> Expression {
        match value {
            Value::Null => self.invalid(pointer, "'null' values are not allowed in templates"),
            Value::String(text) if text.contains("{{resolve:") => {
                let message = "dynamic references ({{resolve:...}}) are not supported in local stacks";
                self.invalid(pointer, message)
            }
            Value::Array(items) => Expression::List(self.each(items, pointer, Self::expression)),
            Value::Object(entries) => self.function_or_object(entries, pointer),
            scalar => Expression::Literal(scalar.clone()),
        }
    }

    fn function_or_object(&mut self, entries: &Map<String, Value>, pointer: &str) -> Expression {
        let has_one_key = entries.len() == 1;
        // Beside other keys, `Ref` is the name of an ordinary property.
        let is_function = |key: &str| key.starts_with("Fn::") || (key == "Ref" && has_one_key);
        match entries.iter().find(|(key, _)| is_function(key)) {
            Some((name, argument)) if has_one_key => {
                self.function(name, argument, &child_pointer(pointer, name))
            }
            Some((name, _)) => self.invalid(pointer, format!("{name} is not supported beside other keys")),
            None if entries.contains_key("<<") => {
                self.invalid(pointer, "YAML merge keys (<<) are not supported")
            }
            None => Expression::Object(self.object(entries, pointer)),
        }
    }

    pub(super) fn object(
        &mut self,
        entries: &Map<String, Value>,
        pointer: &str,
    ) -> BTreeMap<String, Expression> {
        entries
            .iter()
            .map(|(key, value)| (key.clone(), self.expression(value, &child_pointer(pointer, key))))
            .collect()
    }

    fn function(&mut self, name: &str, argument: &Value, pointer: &str) -> Expression {
        let items = items_of(argument);
        match (name, items) {
            ("Ref", _) => match scalar_text(argument) {
                Some(target) => self.parameter_or_resource(&target, pointer),
                None => self.misused(name, pointer, "the name of a parameter or a resource"),
            },
            ("Fn::GetAtt", _) => self.get_att(argument, pointer),
            ("Fn::Sub", _) => self.sub(argument, pointer),
            ("Fn::Base64", _) => {
                let arguments = vec![self.expression(argument, pointer)];
                Expression::Call(Call { function: Function::Base64, arguments, pointer: pointer.into() })
            }

            ("Fn::If", [condition, when_true, when_false]) => {
                self.choice(condition, when_true, when_false, pointer)
            }
            ("Fn::If", _) => self.misused(name, pointer, "a list of a condition and two values"),

            ("Fn::FindInMap", [Value::String(map), _, _]) if self.template["Mappings"].get(map).is_none() => {
                let message = format!(
                    "Template error: Mapping named '{map}' is not present in \
                     the 'Mappings' section of template."
                );
                self.invalid(pointer, message)
            }
            ("Fn::FindInMap", [_, _, _]) => self.call(Function::FindInMap, items, pointer),
            ("Fn::FindInMap", _) => {
                self.misused(name, pointer, "a list of a mapping and two keys; DefaultValue is not supported")
            }

            ("Fn::Join", [_, _]) => self.call(Function::Join, items, pointer),
            ("Fn::Join", _) => self.misused(name, pointer, "a list of a delimiter and a list"),

            ("Fn::Select", [_, _]) => self.call(Function::Select, items, pointer),
            ("Fn::Select", _) => self.misused(name, pointer, "a list of an index and a list"),

            ("Fn::Split", [_, _]) => self.call(Function::Split, items, pointer),
            ("Fn::Split", _) => self.misused(name, pointer, "a list of a delimiter and a string"),

            ("Fn::And" | "Fn::Equals" | "Fn::Not" | "Fn::Or", _) => {
                let message =
                    format!("{name} is not supported here; name it under Conditions and use Fn::If");
                self.invalid(pointer, message)
            }
            _ => self.invalid(pointer, format!("{name} is not supported in local stacks")),
        }
    }

    /// A function whose arguments are values.
    pub(super) fn call(&mut self, function: Function, arguments: &[Value], pointer: &str) -> Expression {
        let arguments = self.each(arguments, pointer, Self::expression);
        Expression::Call(Call { function, arguments, pointer: pointer.into() })
    }

    fn choice(
        &mut self,
        condition: &Value,
        when_true: &Value,
        when_false: &Value,
        pointer: &str,
    ) -> Expression {
        // The branches come first, so that their flaws are found even if the condition has one too.
        let when_true = Box::new(self.expression(when_true, &child_pointer(pointer, 1)));
        let when_false = Box::new(self.expression(when_false, &child_pointer(pointer, 2)));
        match self.condition_name(condition, pointer) {
            Some(condition) => {
                Expression::If(If { condition, when_true, when_false, pointer: pointer.into() })
            }
            None => Expression::Invalid,
        }
    }

    /// Takes `Resource.Attribute`, or a list of its parts. The attribute may have further dots.
    pub(super) fn get_att(&mut self, argument: &Value, pointer: &str) -> Expression {
        let parts: Option<Vec<_>> = one_or_many(argument).iter().map(scalar_text).collect();
        let dotted = parts.unwrap_or_default().join(".");
        let Some((target, attribute)) = dotted.split_once('.') else {
            let expected = "a resource and an attribute; a function in place of either is not supported";
            return self.misused("Fn::GetAtt", pointer, expected);
        };
        self.reference(target, Some(attribute), pointer).map_or(Expression::Invalid, Expression::Resource)
    }
}
