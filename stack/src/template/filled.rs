//! Lends a value with holes to code that takes plain JSON: the schema's comparisons, and the masker.
//!
//! Each hole holds a fresh random marker, so it differs from every real value. A marker must never be sent to
//! a handler or stored. Only what [`Filled::known`] returns is free of them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::partial::{Partial, SHOWN_FOR_A_HOLE, Text};
use crate::secrets::Secrets;
use crate::stamps::new_token;

/// A plain value with a marker in each hole.
pub(crate) struct Filled {
    pub value: Value,
    marker: String,
}

impl Filled {
    pub fn new(partial: &Partial) -> Self {
        let marker = new_marker();
        Self { value: partial.with_holes_as(&marker.as_str().into()), marker }
    }

    /// An object in which a key may be unknown too.
    pub(super) fn object(entries: &BTreeMap<Text, Text>) -> Self {
        let marker = new_marker();
        let fill = |text: &Text| text.known().unwrap_or(&marker).to_owned();
        let value = entries.iter().map(|(key, value)| (fill(key), fill(value))).collect();
        Self { value, marker }
    }

    /// Something that was taken or derived from [`value`](Self::value), and so may have its markers.
    pub fn derived(&self, value: Value) -> Self {
        Self { value, marker: self.marker.clone() }
    }

    /// The value, if it has no hole.
    pub fn known(self) -> Option<Value> {
        let has_hole = self.value.to_string().contains(&self.marker);
        (!has_hole).then_some(self.value)
    }

    /// Like [`Secrets::show`], with words in the holes.
    pub fn show(&self, secrets: &Secrets) -> String {
        // The words go in after the masking, or a secret such as "deployment" would garble them.
        secrets.show(&self.value).replace(&self.marker, SHOWN_FOR_A_HOLE)
    }
}

/// It is one word, since a short secret is masked wherever it is a word of its own. As a key it sorts last.
fn new_marker() -> String {
    format!("~{}", new_token().replace('-', ""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secrets::Secrecy;

    fn text_and_hole(text: &str) -> Filled {
        Filled::new(&Partial::List(vec![json!(text).into(), Partial::Unknown]))
    }

    #[test]
    fn no_text_is_taken_for_a_hole() {
        for text in [SHOWN_FOR_A_HOLE, "\u{fdd0}\u{fdd1}", "~", ""] {
            let filled = text_and_hole(text);

            assert_eq!(filled.derived(filled.value[0].clone()).known(), Some(json!(text)));
            assert_eq!(filled.derived(filled.value[1].clone()).known(), None);
        }
    }

    #[test]
    fn a_secret_does_not_garble_the_words_for_a_hole() {
        let mut secrets = Secrets::default();
        secrets.add("deployment", Secrecy::NoEcho);
        let known = |text: &str| Text::Known(text.into());
        let tags = BTreeMap::from([(Text::Unknown, known("deployment")), (known("team"), Text::Unknown)]);

        assert_eq!(text_and_hole("deployment").show(&secrets), r#"["****","(known after deployment)"]"#);
        assert_eq!(
            Filled::object(&tags).show(&secrets),
            r#"{"team":"(known after deployment)","(known after deployment)":"****"}"#
        );
    }
}
