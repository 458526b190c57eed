//! The subschemas that apply to one value, read as if they were one schema.
//!
//! A subschema is known by its JSON pointer into the provider's constraints, which is also how the
//! validators find it. References and `allOf` are followed, and of each union one branch is chosen.

use std::collections::BTreeMap;

use cfn_schema::child_pointer;
use fastrand::Rng;
use serde_json::Value;

/// The subschemas that apply to one value. None is there twice.
pub(super) struct Rules<'p>(Vec<Subschema<'p>>);

struct Subschema<'p> {
    pointer: String,
    schema: &'p Value,
}

/// The inclusive bounds on a length or a count.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub least: usize,
    pub most: usize,
}

impl Size {
    /// The allowed size that is nearest to `wanted`. Unlike `clamp`, it bears bounds that contradict each other.
    pub fn nearest_to(self, wanted: usize) -> usize {
        wanted.min(self.most).max(self.least)
    }
}

/// One entry of `patternProperties`.
pub(super) struct KeyPattern<'p> {
    /// The translated pattern of the keys.
    pub pattern: &'p str,
    /// The pointer of the subschema for their values.
    pub value_pointer: String,
}

impl<'p> Rules<'p> {
    /// Starts from the subschemas at `pointers`, follows references and `allOf`, and picks one branch of each union.
    pub fn gather(constraints: &'p Value, pointers: &[String], rng: &mut Rng) -> Self {
        let mut found: Vec<Subschema> = Vec::new();
        let mut pending = pointers.to_vec();
        while let Some(pointer) = pending.pop() {
            if found.iter().any(|known| known.pointer == pointer) {
                continue;
            }
            let Some(schema) = constraints.pointer(&pointer) else { continue };

            if let Some(reference) = schema["$ref"].as_str() {
                // Every reference in the constraints is `#` and then a pointer.
                pending.push(reference[1..].to_owned());
            }
            let branches = |keyword: &str| 0..schema[keyword].as_array().map_or(0, Vec::len);
            for index in branches("allOf") {
                pending.push(format!("{pointer}/allOf/{index}"));
            }
            for union in ["anyOf", "oneOf"] {
                if let Some(index) = rng.choice(branches(union)) {
                    pending.push(format!("{pointer}/{union}/{index}"));
                }
            }
            found.push(Subschema { pointer, schema });
        }
        Self(found)
    }

    /// The value of `keyword` in each subschema that has it.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'p Value> {
        self.0.iter().filter_map(move |subschema| subschema.schema.get(keyword))
    }

    pub fn has_any(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.all(keyword).next().is_some())
    }

    /// The narrowest of the bounds `min{what}` and `max{what}`, where `what` is `Length`, `Items` or `Properties`.
    pub fn size(&self, what: &str) -> Size {
        let as_size = |bound: &Value| bound.as_f64().map(|bound| bound as usize);
        let least = self.all(&format!("min{what}")).filter_map(as_size).max();
        let most = self.all(&format!("max{what}")).filter_map(as_size).min();
        Size { least: least.unwrap_or(0), most: most.unwrap_or(usize::MAX) }
    }

    /// The pointers of the subschemas for each declared property, by its name.
    pub fn properties(&self) -> BTreeMap<&'p str, Vec<String>> {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for Subschema { pointer, schema } in &self.0 {
            let Some(properties) = schema["properties"].as_object() else { continue };
            for name in properties.keys() {
                let property = child_pointer(&format!("{pointer}/properties"), name);
                found.entry(name.as_str()).or_default().push(property);
            }
        }
        found
    }

    /// The pointers of the subschemas for the item at `index` of an array.
    pub fn item(&self, index: usize) -> Vec<String> {
        let mut found = Vec::new();
        for Subschema { pointer, schema } in &self.0 {
            match schema.get("items") {
                Some(Value::Array(tuple)) if index < tuple.len() => {
                    found.push(format!("{pointer}/items/{index}"))
                }
                Some(Value::Array(_)) => found.push(format!("{pointer}/additionalItems")),
                Some(_) => found.push(format!("{pointer}/items")),
                None => {}
            }
        }
        found
    }

    /// The pointers of the subschemas for a property that is not declared.
    pub fn additional_property(&self) -> Vec<String> {
        let governing =
            self.0.iter().filter(|subschema| subschema.schema.get("additionalProperties").is_some());
        governing.map(|subschema| format!("{}/additionalProperties", subschema.pointer)).collect()
    }

    /// The entries of `patternProperties`, which the constraints hold as conditions on `propertyNames`.
    pub fn key_patterns(&self) -> Vec<KeyPattern<'p>> {
        let mut found = Vec::new();
        for Subschema { pointer, schema } in &self.0 {
            if let Some(pattern) = schema["if"]["propertyNames"]["javaPattern"][1].as_str() {
                found.push(KeyPattern {
                    pattern,
                    value_pointer: format!("{pointer}/then/additionalProperties"),
                });
            }
        }
        found
    }
}

/// The strings of a keyword that holds one string or a list of them, such as `type`.
pub(super) fn names(keyword: &Value) -> Vec<&str> {
    match keyword {
        Value::Array(list) => list.iter().filter_map(Value::as_str).collect(),
        Value::String(name) => vec![name],
        _ => Vec::new(),
    }
}
