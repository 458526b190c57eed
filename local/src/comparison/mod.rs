//! Compares the properties that were asked for with the model that a handler returned.
//!
//! The contract suite, drift detection and import all prepare both sides here, so they agree on what a
//! handler owes: every value that was asked for, except for the read-only and the write-only ones.

mod cfn_test;
#[cfg(feature = "transforms")]
mod jsonata;
mod transforms;

use std::collections::BTreeSet;

use cfn_schema::{Difference, OnViolation, Schema, stringify};
use serde_json::Value;

use crate::ResourceType;
use transforms::Transformed;

/// Finds where a returned model falls short of the properties that were asked for.
///
/// Scalars take the schema's types on both sides, so `"8"` meets `8`. What only the returned model has,
/// such as a default, is no difference. Nor is what the schema's `propertyTransform` makes of a value, if
/// the feature `transforms` is on.
///
/// ```
/// use cfn_local::{Comparison, ResourceType};
/// use serde_json::json;
///
/// fn has_drifted(shelf: &ResourceType, returned: &serde_json::Value) -> bool {
///     let properties = json!({ "Name": "books", "Capacity": "8" });
///     let comparison = Comparison::new(shelf).without_stack_tags(["team".to_owned()].into());
///     !comparison.unmet(&properties, returned).is_empty()
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Comparison<'t> {
    resource: &'t ResourceType,
    strictness: Strictness,
    /// The keys of the tags that came from the stack. With `None`, even the system tags stay.
    stack_tags: Option<BTreeSet<String>>,
}

/// How exactly a returned model must repeat the properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// For a stack, which asks about the resource and not about its handler. A scalar may come back in
    /// any type, and an object that held only write-only values may be missing.
    Stack,
    /// For the suite, after it sent scalars as strings. They must come back in the schema's types.
    StringifiedInput,
    /// For the suite, after it sent scalars as `cfn test` does. They must come back as they were sent, and
    /// no array may gain an item, nor an item of an unordered one a key.
    NativeInput,
}

impl<'t> Comparison<'t> {
    /// A comparison by this type's schema, which removes no tag.
    pub fn new(resource: &'t ResourceType) -> Self {
        Self { resource, strictness: Strictness::Stack, stack_tags: None }
    }

    /// Leaves the tags with these keys, and the `aws:cloudformation:` system tags, out of the returned model.
    #[must_use]
    pub fn without_stack_tags(mut self, keys: BTreeSet<String>) -> Self {
        self.stack_tags = Some(keys);
        self
    }

    pub(crate) fn strictness(mut self, strictness: Strictness) -> Self {
        self.strictness = strictness;
        self
    }

    /// The properties as they are compared: in the schema's types, without read-only and write-only values.
    pub fn expected(&self, properties: &Value) -> Value {
        let mut expected = properties.clone();
        match self.strictness {
            Strictness::Stack => self.recast(&mut expected),
            Strictness::StringifiedInput => {
                // A free-form scalar reached the handler as a string, and no schema gives it its type back.
                stringify(&mut expected);
                self.recast(&mut expected);
            }
            Strictness::NativeInput => {}
        }
        self.remove_uncompared(&mut expected);
        expected
    }

    /// The returned model as it is compared: like [`expected`](Self::expected), and without the tags that
    /// [`without_stack_tags`](Self::without_stack_tags) named.
    pub fn actual(&self, returned: &Value) -> Value {
        let mut actual = self.with_own_tags_only(returned);
        if self.strictness == Strictness::Stack {
            self.recast(&mut actual);
        }
        self.remove_uncompared(&mut actual);
        actual
    }

    /// Each place at which `returned` does not have what `properties` ask for. Both are given unprepared.
    pub fn unmet(&self, properties: &Value, returned: &Value) -> Vec<Difference> {
        let expected = self.expected(properties);
        let actual = self.actual(returned);

        let mut unmet = self.schema().unmet(&expected, &actual);
        if !unmet.is_empty() {
            let transformed = self.transformed(&expected, properties);
            let stands_for = |pointer: &str, value: Option<&Value>| transformed.accepts(pointer, value);
            unmet = self.schema().unmet_unless(&expected, &actual, &stands_for);
        } else if self.strictness == Strictness::NativeInput {
            unmet = cfn_test::further_differences(self.schema(), &expected, &actual);
        }
        if self.strictness == Strictness::Stack {
            unmet.retain(|difference| !is_emptied_object(difference, properties));
        }
        unmet
    }

    /// A sentence that blames some of the [`unmet`](Self::unmet) differences on a `propertyTransform` which
    /// cannot be evaluated, if there is one at their place.
    pub fn likely_cause(&self, properties: &Value, unmet: &[Difference]) -> Option<String> {
        let faults = BTreeSet::from_iter(self.transform_faults(properties, unmet).into_iter().flatten());
        if faults.is_empty() {
            return None;
        }
        Some(format!("The likely cause: {}", Vec::from_iter(faults).join("; ")))
    }

    /// For each difference, why the transform at its place cannot be evaluated, if that is so.
    pub(crate) fn transform_faults(&self, properties: &Value, unmet: &[Difference]) -> Vec<Option<String>> {
        if unmet.is_empty() {
            return Vec::new();
        }
        let expected = self.expected(properties);
        let transformed = self.transformed(&expected, properties);
        unmet.iter().map(|difference| transformed.fault_near(&difference.pointer).map(String::from)).collect()
    }

    fn transformed<'e>(&'e self, expected: &'e Value, properties: &Value) -> Transformed<'e> {
        Transformed::new(self.resource.provider(), expected, &typed(self.schema(), properties))
    }

    /// A returned model without the stack's tags, and otherwise as it came.
    pub(crate) fn with_own_tags_only(&self, returned: &Value) -> Value {
        match &self.stack_tags {
            Some(keys) => self.schema().without_stack_tags(returned, |key| keys.contains(key)),
            None => returned.clone(),
        }
    }

    fn schema(&self) -> &Schema {
        self.resource.schema()
    }

    fn recast(&self, model: &mut Value) {
        self.schema().recast(self.schema().model, model, OnViolation::Keep);
    }

    /// Removes what only one side can have: nobody asks for a read-only value or returns a write-only one.
    fn remove_uncompared(&self, model: &mut Value) {
        for path in self.schema().write_only.iter().chain(&self.schema().read_only) {
            path.remove(model);
        }
    }
}

/// A model with its scalars in the schema's types. What does not fit stays as it is.
pub(crate) fn typed(schema: &Schema, model: &Value) -> Value {
    let mut typed = model.clone();
    schema.recast(schema.model, &mut typed, OnViolation::Keep);
    typed
}

/// Whether the returned model only lacks an object that is empty because its uncompared values were removed.
/// An object that `properties` themselves give as empty must come back.
fn is_emptied_object(difference: &Difference, properties: &Value) -> bool {
    let is_missing = difference.after.is_none();
    let is_hollow_now = difference.before.as_ref().is_some_and(is_hollow);
    let had_values = properties.pointer(&difference.pointer).is_some_and(|written| !is_hollow(written));
    is_missing && is_hollow_now && had_values
}

/// Whether a value is an object with nothing but such objects in it.
fn is_hollow(value: &Value) -> bool {
    value.as_object().is_some_and(|entries| entries.values().all(is_hollow))
}

#[cfg(test)]
mod tests {
    use cfn_schema::Provider;
    use serde_json::json;

    use super::*;
    use crate::Handler;

    fn resource() -> ResourceType {
        let text = json!({ "type": "string" });
        let tag = json!({ "type": "object", "properties": { "Key": text, "Value": text } });
        let document = json!({
            "typeName": "Test::Compared::Thing",
            "properties": {
                "Id": text,
                "Size": { "type": "integer" },
                "Weights": { "type": "array", "insertionOrder": false, "items": { "type": "number" } },
                "Options": { "type": "array", "arrayType": "AttributeList", "items": text },
                "Login": { "type": "object", "properties": { "Password": text } },
                "Tags": { "type": "array", "insertionOrder": false, "items": tag },
            },
            "primaryIdentifier": ["/properties/Id"],
            "readOnlyProperties": ["/properties/Id"],
            "writeOnlyProperties": ["/properties/Login/Password"],
        });
        let provider = Provider::from_value(document, "thing.json").unwrap();
        ResourceType::new(provider, Handler::function(std::future::ready))
    }

    /// Whether `returned` meets `properties` for a stack, after stringified input and after native input.
    fn is_met(properties: Value, returned: Value) -> [bool; 3] {
        let resource = resource();
        [Strictness::Stack, Strictness::StringifiedInput, Strictness::NativeInput].map(|strictness| {
            Comparison::new(&resource).strictness(strictness).unmet(&properties, &returned).is_empty()
        })
    }

    #[test]
    fn both_sides_are_typed_and_lose_what_only_one_can_have() {
        fn shared_between_threads<T: Send + Sync>(value: T) -> T {
            value
        }
        let resource = resource();
        let comparison = shared_between_threads(Comparison::new(&resource));

        let model = json!({ "Id": "a", "Size": "8", "Login": { "Password": "secret" } });
        let prepared = json!({ "Size": 8, "Login": {} });
        assert_eq!(comparison.expected(&model), prepared);
        assert_eq!(comparison.actual(&model), prepared);
    }

    #[test]
    fn tags_are_removed_only_on_request() {
        let resource = resource();
        let tags = json!([{ "Key": "own" }, { "Key": "team" }, { "Key": "aws:cloudformation:stack-id" }]);
        let returned = json!({ "Tags": tags });
        assert_eq!(Comparison::new(&resource).actual(&returned), returned);

        let comparison = Comparison::new(&resource).without_stack_tags(["team".to_owned()].into());
        assert_eq!(comparison.actual(&returned), json!({ "Tags": [{ "Key": "own" }] }));
        assert_eq!(comparison.expected(&returned), returned);
    }

    #[test]
    fn only_a_stack_forgives_a_wrong_type_or_the_loss_of_an_emptied_object() {
        assert_eq!(is_met(json!({ "Size": 8 }), json!({ "Size": "8" })), [true, false, false]);
        assert_eq!(is_met(json!({ "Login": { "Password": "secret" } }), json!({})), [true, false, false]);
        assert_eq!(is_met(json!({ "Login": {} }), json!({})), [false; 3]);
    }

    #[test]
    fn only_cfn_test_minds_a_fraction_in_an_unordered_item_or_an_added_attribute() {
        assert_eq!(is_met(json!({ "Weights": [40] }), json!({ "Weights": [40.0] })), [true, true, false]);
        assert_eq!(is_met(json!({ "Weights": [0.5, 40] }), json!({ "Weights": [40, 0.5] })), [true; 3]);
        assert_eq!(is_met(json!({ "Size": 40 }), json!({ "Size": 40.0 })), [true; 3]);
        assert_eq!(
            is_met(json!({ "Options": ["a"] }), json!({ "Options": ["a", "b"] })),
            [true, true, false]
        );
    }

    #[test]
    fn only_cfn_test_refuses_an_added_key_in_an_unordered_item() {
        let properties = json!({ "Tags": [{ "Key": "a" }] });
        let returned = json!({ "Tags": [{ "Key": "a", "Value": "" }] });
        assert_eq!(is_met(properties, returned), [true, true, false]);
        assert_eq!(is_met(json!({}), json!({ "Size": 8 })), [true; 3]);

        let with_list = |item: Value| json!({ "Tags": [{ "Key": "a", "List": [item] }] });
        assert_eq!(is_met(with_list(json!({})), with_list(json!({ "Weight": 1 }))), [true; 3]);
    }
}
