//! Secrets in JSON: which values of a model or a configuration are secret, and a model fit to show.
//!
//! Within a write-only property or the configuration, a value is secret unless the schema makes it public.
//! So one that the schema does not describe is secret too.

use serde_json::{Map, Value};

use super::Secrets;
use crate::{Schema, Shape, ShapeId, mask_presigned_urls, scalar_text};

impl Schema {
    /// The scalars within a model's write-only values, except those that the schema lists for all to see.
    pub fn secret_scalars<'v>(&self, model: &'v Value) -> Vec<&'v Value> {
        let mut found = Vec::new();
        for path in &self.write_only {
            self.collect_secrets(Some(self.model), model, path.segments(), &mut found);
        }
        found
    }

    /// Goes down `path`, and then takes each scalar below that no property on the way makes public.
    fn collect_secrets<'v>(
        &self,
        shape: Option<ShapeId>,
        value: &'v Value,
        path: &[String],
        found: &mut Vec<&'v Value>,
    ) {
        // `None` means every child: either the segment is `*`, or the path has ended.
        let wanted = path.first().filter(|segment| *segment != "*");
        let rest = path.get(1..).unwrap_or_default();
        let container = shape.and_then(|id| self.container(id, value));
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    if wanted.is_none_or(|segment| segment.parse() == Ok(index)) {
                        let item_shape = container.and_then(Shape::as_array).map(|array| array.item(index));
                        self.collect_secrets(item_shape, item, rest, found);
                    }
                }
            }
            Value::Object(entries) => {
                for (key, child) in entries.iter().filter(|(key, _)| wanted.is_none_or(|name| name == *key)) {
                    let child_shape = container.and_then(|shape| shape.property(key));
                    let mut below = Vec::new();
                    self.collect_secrets(child_shape, child, rest, &mut below);
                    if let Some(field) = container.and_then(|shape| shape.field(key)) {
                        below.retain(|scalar| {
                            !field.disclosure.shows(&scalar_text(scalar).unwrap_or_default())
                        });
                    }
                    found.append(&mut below);
                }
            }
            scalar if path.is_empty() => found.push(scalar),
            _ => {}
        }
    }
}

impl Secrets {
    /// Adds the write-only values of a model, except those that the schema lists.
    pub fn add_write_only(&mut self, schema: &Schema, model: &Value) {
        for scalar in schema.secret_scalars(model) {
            self.add_all(scalar);
        }
    }

    /// Adds the values of a type configuration, except those that the schema lists or declares public.
    pub fn add_configuration(&mut self, schema: &Schema, configuration: &Value) {
        let mut found = Vec::new();
        schema.collect_secrets(schema.configuration, configuration, &[], &mut found);
        for scalar in found {
            self.add_all(scalar);
        }
    }

    /// A copy of `value` with its keys and scalars masked. A masked number becomes a string.
    pub fn mask_value(&self, value: &Value) -> Value {
        self.mask_shaped(None, value)
    }

    /// A copy of a model to show to people, without its write-only values and whatever repeats a secret.
    ///
    /// The primary identifier stays readable, since CloudFormation shows it and the next request needs it.
    pub fn mask_model(&self, schema: &Schema, model: &Value) -> Value {
        let mut model = model.clone();
        schema.mask_write_only(&mut model);
        let mut shown = self.mask_shaped(Some((schema, schema.model)), &model);
        for path in &schema.primary_identifier {
            match path.get(&model) {
                Some(Value::String(part)) => path.set(&mut shown, mask_presigned_urls(part).into()),
                Some(part @ Value::Number(_)) => path.set(&mut shown, part.clone()),
                _ => {}
            }
        }
        shown
    }

    /// A masked copy of `value`. The names of declared properties are in the schema, and so are never masked.
    fn mask_shaped(&self, shape: Option<(&Schema, ShapeId)>, value: &Value) -> Value {
        let schema = shape.map(|(schema, _)| schema);
        let container = shape.and_then(|(schema, id)| schema.container(id, value));
        match value {
            Value::Array(items) => {
                let array = container.and_then(Shape::as_array);
                let item_shape = schema.zip(array.map(|array| array.items));
                items.iter().map(|item| self.mask_shaped(item_shape, item)).collect()
            }
            Value::Object(entries) => {
                let mut masked = Map::new();
                for (key, child) in entries {
                    let is_declared = container.is_some_and(|shape| shape.field(key).is_some());
                    let mut shown_key = if is_declared { key.clone() } else { self.mask(key.clone()) };
                    // Two keys may both become the mask, and neither entry is to be lost.
                    if masked.contains_key(&shown_key) {
                        shown_key = format!("{shown_key} ({})", masked.len() + 1);
                    }
                    let child_shape = schema.zip(container.and_then(|shape| shape.property(key)));
                    masked.insert(shown_key, self.mask_shaped(child_shape, child));
                }
                masked.into()
            }
            scalar => {
                let text = scalar_text(scalar).unwrap_or_default();
                let masked = self.mask(text.to_string());
                if masked == text { scalar.clone() } else { masked.into() }
            }
        }
    }
}
