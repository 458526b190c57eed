//! Strings, numbers and booleans as text, and back.
//!
//! CloudFormation sends every scalar as a string. Recasting, validation, comparison and masking all
//! convert here, so they agree on what `"TRUE"` or `"010"` stands for.

use std::borrow::Cow;

use serde_json::{Number, Value};

/// Turns every number and boolean into a string, as CloudFormation does on the way to a handler.
pub fn stringify(value: &mut Value) {
    for_each_scalar(value, &|scalar| {
        if scalar.is_number() || scalar.is_boolean() {
            *scalar = scalar.to_string().into();
        }
    });
}

/// The text of a string, number or boolean.
pub fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Calls `action` with everything in `value` that is no array or object, `null` included.
pub(crate) fn for_each_scalar(value: &mut Value, action: &dyn Fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_scalar(item, action)),
        Value::Object(entries) => entries.values_mut().for_each(|item| for_each_scalar(item, action)),
        scalar => action(scalar),
    }
}

/// Reads `true` or `false`, in any letter case.
pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("true") {
        Some(true)
    } else if text.eq_ignore_ascii_case("false") {
        Some(false)
    } else {
        None
    }
}

/// Reads a finite number. An integer of up to 64 bits stays exact, and any other becomes a double.
pub(crate) fn parse_number(text: &str) -> Option<Number> {
    if let Ok(signed) = text.parse::<i64>() {
        return Some(signed.into());
    }
    if let Ok(unsigned) = text.parse::<u64>() {
        return Some(unsigned.into());
    }
    Number::from_f64(text.parse().ok()?)
}

/// The number as an integer: `5` for `5.0`, as long as a double holds it exactly.
pub(crate) fn whole(number: &Number) -> Option<i64> {
    const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    if let Some(integer) = number.as_i64() {
        return Some(integer);
    }
    let float = number.as_f64()?;
    let is_exact = float.fract() == 0.0 && float.abs() <= LARGEST_EXACT;
    is_exact.then_some(float as i64)
}

/// The value as JSON, in which `8.0` is written `8`, so that equal numbers have equal text.
pub(crate) fn normalised_json(value: &Value) -> String {
    if let Some(integer) = value.as_number().and_then(whole) {
        return integer.to_string();
    }
    if value.is_object() || value.is_array() {
        // With serde_json's `preserve_order`, equal objects may have their keys in different orders.
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        return sorted.to_string();
    }
    value.to_string()
}
