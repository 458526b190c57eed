//! What generated code calls, through `__private`, so that each model need not repeat it.
//!
//! It is no public API: it changes together with `cfn-codegen`.

use std::fmt;

use cfn_schema::{MASK, mask_presigned_urls};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use serde_json::{Value, json};

use super::model::Resource;
use crate::{Error, ErrorCode, Result};

/// The conversions of an enum that has `as_str` and `From<&str>`.
#[doc(hidden)]
#[macro_export]
macro_rules! __string_enum_traits {
    ($name:ident) => {
        const _: () = {
            use $crate::__private::serde;
            type __Text = ::std::string::String;
            type __Result<T, E> = ::std::result::Result<T, E>;

            impl ::std::convert::From<__Text> for $name {
                fn from(value: __Text) -> Self {
                    <Self as ::std::convert::From<&str>>::from(&value)
                }
            }
            impl ::std::str::FromStr for $name {
                type Err = ::std::convert::Infallible;
                fn from_str(value: &str) -> __Result<Self, ::std::convert::Infallible> {
                    __Result::Ok(value.into())
                }
            }
            impl ::std::convert::AsRef<str> for $name {
                fn as_ref(&self) -> &str {
                    self.as_str()
                }
            }
            impl ::std::fmt::Display for $name {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    f.pad(self.as_str())
                }
            }
            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, output: S) -> __Result<S::Ok, S::Error> {
                    output.serialize_str(self.as_str())
                }
            }
            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(input: D) -> __Result<Self, D::Error> {
                    <__Text as serde::Deserialize>::deserialize(input).map(|value| value.into())
                }
            }
        };
    };
}

/// Decodes an optional field for which `null` is a value. serde alone would take `null` for "absent".
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

/// Decodes the member of a union, once its kind is known.
pub fn decode<T: DeserializeOwned, E: de::Error>(value: Value) -> Result<T, E> {
    serde_json::from_value(value).map_err(E::custom)
}

/// The error for a value that is of none of a union's kinds.
pub fn wrong_kind<T, E: de::Error>(union: &str) -> Result<T, E> {
    Err(E::custom(format_args!("{union} has no variant for this kind of JSON")))
}

/// A required property of the model.
pub fn required<'m, T>(value: &'m Option<T>, pointer: &str) -> Result<&'m T> {
    value.as_ref().ok_or_else(|| Error::invalid_request(format!("{pointer}: this property is required")))
}

/// A required property of the type configuration.
pub fn configured<'m, T>(value: &'m Option<T>, pointer: &str) -> Result<&'m T> {
    let message = || {
        format!(
            "The type configuration lacks {pointer}. Set it with `aws cloudformation set-type-configuration`."
        )
    };
    value.as_ref().ok_or_else(|| Error::new(ErrorCode::InvalidTypeConfiguration, message()))
}

/// Stands in a builder for a required property that has not been set.
pub struct Unset;

/// A property that a branch of a union requires.
pub fn in_branch<T>(value: Option<T>, branch: &str, key: &str) -> Result<T> {
    value.ok_or_else(|| Error::invalid_request(format!("{branch} requires {key}")))
}

/// The one `member` that a branch admits of a property that has several kinds in the union.
pub fn narrowed<'v, K, T>(
    value: &'v K,
    member: fn(&'v K) -> Option<T>,
    branch: &str,
    key: &str,
) -> Result<T> {
    member(value)
        .ok_or_else(|| Error::invalid_request(format!("{key} is not of the type that it has in {branch}")))
}

/// The error for a union whose tag is absent, or names no branch.
pub fn no_branch<T>(union: &str, tag: &str) -> Result<T> {
    Err(Error::invalid_request(format!(
        "{union} has no branch: its {tag} is missing, or is none that the schema lists"
    )))
}

/// The JSON of a model that has nothing but this identifier.
fn identifier_json<M: Resource>(identifier: &M::Identifier) -> Value {
    let mut parts = serde_json::to_value(identifier).unwrap_or_default();
    let mut model = json!({});
    for path in &M::__tables().schema().primary_identifier {
        // A generated identifier is flat: the key of each part is its path, less the leading slash.
        let part = parts[&path.to_string()[1..]].take();
        path.set(&mut model, part);
    }
    model
}

/// The identifier's parts, joined as CloudFormation joins them.
pub fn physical_id<M: Resource>(identifier: &M::Identifier) -> String {
    M::__tables().schema().physical_id(&identifier_json::<M>(identifier)).unwrap_or_default()
}

/// A model with nothing but its identifier.
pub fn identified_model<M: Resource>(identifier: &M::Identifier) -> M {
    // Nothing is required of the objects on an identifier's path, so this decodes.
    serde_json::from_value(identifier_json::<M>(identifier)).unwrap_or_default()
}

/// Stands for a secret in `Debug` output.
pub struct Hidden;

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Shows whether an optional secret is set.
pub fn hidden<T>(value: &Option<T>) -> Option<Hidden> {
    value.as_ref().map(|_| Hidden)
}

/// `Debug` output without the query strings of presigned URLs.
pub struct Unsigned<'v>(pub &'v dyn fmt::Debug);

impl fmt::Debug for Unsigned<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = if f.alternate() { format!("{:#?}", self.0) } else { format!("{:?}", self.0) };
        f.write_str(&mask_presigned_urls(&text))
    }
}
