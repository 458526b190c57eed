//! Values that may have holes, where only the deployment will show what belongs.
//!
//! A hole is a variant of a type, so no text of a user's can be mistaken for one, and none can reach a
//! handler or the stored state: those take a `Value`, which [`Partial::known`] gives only if there is no hole.

use std::collections::BTreeMap;

use cfn_schema::scalar_text;
use serde_json::Value;

use crate::secrets::Secrets;
use crate::state::new_token;

/// How a hole is shown to users. Nothing reads it back.
const SHOWN_FOR_A_HOLE: &str = "(known after deployment)";

/// A JSON value in which any part may be unknown.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Partial {
    Unknown,
    /// A string, a number, a boolean or null.
    Scalar(Value),
    List(Vec<Partial>),
    Object(BTreeMap<String, Partial>),
}

/// A string that may be unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Text {
    Known(String),
    Unknown,
}

impl From<Value> for Partial {
    fn from(value: Value) -> Self {
        match value {
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Object(entries) => {
                Self::Object(entries.into_iter().map(|(key, item)| (key, item.into())).collect())
            }
            scalar => Self::Scalar(scalar),
        }
    }
}

impl From<Text> for Partial {
    fn from(text: Text) -> Self {
        match text {
            Text::Known(text) => Self::Scalar(text.into()),
            Text::Unknown => Self::Unknown,
        }
    }
}

impl Partial {
    /// Whether there is no hole anywhere in it.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Scalar(_) => true,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Object(entries) => entries.values().all(Self::is_known),
        }
    }

    /// The plain value, if there is no hole anywhere in it.
    pub fn known(&self) -> Option<Value> {
        self.is_known().then(|| self.with_holes_as(&Value::Null))
    }

    /// As a string, which a hole may turn out to be. `None` for a list, an object and null.
    pub fn text(&self) -> Option<Text> {
        match self {
            Self::Unknown => Some(Text::Unknown),
            Self::Scalar(scalar) => Some(Text::Known(scalar_text(scalar)?.into())),
            Self::List(_) | Self::Object(_) => None,
        }
    }

    /// The value under a key, if this is an object that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(entries) => entries.get(key),
            _ => None,
        }
    }

    /// The plain value with `filler` in every hole.
    pub fn with_holes_as(&self, filler: &Value) -> Value {
        match self {
            Self::Unknown => filler.clone(),
            Self::Scalar(scalar) => scalar.clone(),
            Self::List(items) => items.iter().map(|item| item.with_holes_as(filler)).collect(),
            Self::Object(entries) => {
                entries.iter().map(|(key, item)| (key.clone(), item.with_holes_as(filler))).collect()
            }
        }
    }

    /// The plain value that this would be if each hole turned out to have what `old` has in that place.
    pub fn with_holes_from(&self, old: &Value) -> Value {
        match self {
            Self::Unknown => old.clone(),
            Self::Scalar(scalar) => scalar.clone(),
            Self::List(items) => {
                items.iter().enumerate().map(|(index, item)| item.with_holes_from(&old[index])).collect()
            }
            Self::Object(entries) => {
                entries.iter().map(|(key, item)| (key.clone(), item.with_holes_from(&old[key]))).collect()
            }
        }
    }

    /// The value for a message, with words in its holes and nothing masked.
    pub fn in_words(&self) -> Value {
        self.with_holes_as(&SHOWN_FOR_A_HOLE.into())
    }

    /// Like [`Secrets::show`], with words in the holes.
    pub fn show(&self, secrets: &Secrets) -> String {
        // The words go in after the masking, or a secret such as "deployment" would garble them.
        let filled = Filled::new(self);
        secrets.show(&filled.value).replace(&filled.marker, SHOWN_FOR_A_HOLE)
    }
}

impl Text {
    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Unknown => None,
        }
    }

    /// The text for a message, or words that say that it is unknown.
    pub fn in_words(&self) -> &str {
        self.known().unwrap_or(SHOWN_FOR_A_HOLE)
    }
}

/// A [`Partial`] that is lent to the schema's functions, which compare and take apart plain values only.
///
/// Each hole holds a fresh random text, so it differs from every real value.
pub(crate) struct Filled {
    pub value: Value,
    marker: String,
}

impl Filled {
    pub fn new(partial: &Partial) -> Self {
        // As one word, it cannot contain a short secret, which is only recognised as a word of its own.
        let marker = format!("unknown{}", new_token().replace('-', ""));
        let value = partial.with_holes_as(&marker.as_str().into());
        Self { value, marker }
    }

    /// Gives its holes back to something that was taken or derived from [`value`](Self::value).
    pub fn reopen(&self, part: Value) -> Partial {
        match part {
            Value::Array(items) => Partial::List(items.into_iter().map(|item| self.reopen(item)).collect()),
            Value::Object(entries) => {
                Partial::Object(entries.into_iter().map(|(key, item)| (key, self.reopen(item))).collect())
            }
            Value::String(text) if text == self.marker => Partial::Unknown,
            scalar => Partial::Scalar(scalar),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secrets::Secrecy;

    fn text_and_hole(text: &str) -> Partial {
        Partial::List(vec![json!(text).into(), Partial::Unknown])
    }

    #[test]
    fn no_text_is_taken_for_a_hole() {
        for text in [SHOWN_FOR_A_HOLE, "\u{fdd0}\u{fdd1}", "unknown", ""] {
            assert_eq!(Partial::from(json!([text])).known(), Some(json!([text])));

            let filled = Filled::new(&text_and_hole(text));
            assert_ne!(filled.value[0], filled.value[1]);
            assert_eq!(filled.reopen(filled.value.clone()), text_and_hole(text));
        }
    }

    #[test]
    fn a_value_with_a_hole_is_not_known() {
        assert_eq!(text_and_hole("shelf").known(), None);
        assert_eq!(text_and_hole("shelf").with_holes_from(&json!(["box", 3])), json!(["shelf", 3]));
    }

    #[test]
    fn a_secret_does_not_garble_the_words_for_a_hole() {
        let mut secrets = Secrets::default();
        secrets.add("deployment", Secrecy::NoEcho);

        let shown = text_and_hole("deployment").show(&secrets);

        assert_eq!(shown, r#"["****","(known after deployment)"]"#);
    }
}
