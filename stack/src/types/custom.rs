//! CloudFormation's rules for declaring a custom resource, and for telling whether it has changed.

use std::ops::RangeInclusive;

use cfn_schema::{child_pointer, scalar_text, stringify};
use serde_json::Value;

use crate::state::{Instance, Phase};
use crate::template::{CUSTOM_PREFIX, Declaration, Flaw, Partial, Text, UNNAMED_CUSTOM_TYPE};

const MAX_NAME_LENGTH: usize = 60;

const TOKEN: &str = "ServiceToken";
const TIMEOUT: &str = "ServiceTimeout";
const TIMEOUT_SECONDS: RangeInclusive<u32> = 1..=3600;

/// What [`is_valid_type`] accepts, for messages.
pub(super) const TYPE_SYNTAX: &str = "a custom resource's type is AWS::CloudFormation::CustomResource, or \
     Custom:: and then 1 to 60 letters, digits, _, @ or -";

/// `Shelf` for `Custom::Shelf`, even if that name is not valid.
pub(super) fn name_of(type_name: &str) -> Option<&str> {
    type_name.strip_prefix(CUSTOM_PREFIX)
}

pub(super) fn is_valid_type(type_name: &str) -> bool {
    let Some(name) = name_of(type_name) else { return type_name == UNNAMED_CUSTOM_TYPE };
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_@-".contains(c);
    (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.chars().all(is_allowed)
}

/// Properties as a function gets them. CloudFormation has no schema for them, so `8` and `"8"` are the same,
/// and the order of every list counts.
pub(crate) fn as_sent(properties: &Value) -> Value {
    let mut properties = properties.clone();
    stringify(&mut properties);
    properties
}

pub(crate) fn are_same(one: &Value, other: &Value) -> bool {
    as_sent(one) == as_sent(other)
}

/// Whether it takes an Update to give `instance` these properties. The stack's tags play no part.
pub(crate) fn needs_update(instance: &Instance, properties: &Value) -> bool {
    // An Update that failed may have taken effect in part, so even the old properties must be sent.
    instance.phase != Phase::Ready || !are_same(&instance.properties, properties)
}

/// Whether two instances of one logical id are the same thing to the same function.
pub(crate) fn is_same_resource(one: &Instance, other: &Instance) -> bool {
    one.physical_id == other.physical_id
        && one.type_name == other.type_name
        && are_same(&one.properties[TOKEN], &other.properties[TOKEN])
}

/// The flaws in the two properties that CloudFormation reads itself. A hole is no flaw.
///
/// `old` is the instance that is to get these properties, if there is one.
pub(crate) fn flaws(declared: &Declaration, properties: &Partial, old: Option<&Instance>) -> Vec<Flaw> {
    if *properties == Partial::Unknown {
        return Vec::new();
    }
    let pointer = child_pointer(&declared.pointer, "Properties");
    let mut flaws = Vec::new();
    if let Some(message) = token_fault(properties.get(TOKEN), old) {
        flaws.push(Flaw::new(child_pointer(&pointer, TOKEN), message));
    }
    if properties.get(TIMEOUT).is_some_and(|timeout| !may_be_timeout(timeout)) {
        let message = "ServiceTimeout must be a whole number of seconds from 1 to 3600";
        flaws.push(Flaw::new(child_pointer(&pointer, TIMEOUT), message));
    }
    flaws
}

fn token_fault(token: Option<&Partial>, old: Option<&Instance>) -> Option<&'static str> {
    let token = match token.and_then(Partial::text) {
        Some(Text::Unknown) => return None,
        Some(Text::Known(token)) if !token.is_empty() => token,
        _ => return Some("a custom resource needs a ServiceToken, which is the ARN of its function"),
    };
    let old_token = scalar_text(&old?.properties[TOKEN])?;
    (old_token != token)
        .then_some("Modifying service token is not allowed; give the resource another logical id")
}

fn may_be_timeout(value: &Partial) -> bool {
    match value.text() {
        Some(Text::Unknown) => true,
        Some(Text::Known(text)) => text.parse().is_ok_and(|seconds| TIMEOUT_SECONDS.contains(&seconds)),
        None => false,
    }
}
