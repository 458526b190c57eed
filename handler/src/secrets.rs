//! The secrets of one request, and how they are kept out of text.

use std::borrow::Cow;

use cfn_schema::{MASK, Schema, mask_presigned_urls, scalar_text};
use serde_json::Value;

use crate::wire::Request;

/// Masking anything shorter would garble ordinary words, and give the value away by doing so.
const MIN_CHARS: usize = 4;

#[derive(Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(request: &Request, schema: &Schema) -> Self {
        let (mut secrets, data) = (Self::default(), &request.request_data);
        for credentials in data.caller_credentials.iter().chain(&data.provider_credentials) {
            let parts = [credentials.access_key_id(), credentials.secret_access_key()];
            parts.into_iter().chain(credentials.session_token()).for_each(|part| secrets.add(part));
        }
        secrets.add_all(&data.type_configuration);
        for model in [&data.resource_properties, &data.previous_resource_properties] {
            schema
                .write_only
                .iter()
                .flat_map(|path| path.select(model))
                .for_each(|value| secrets.add_all(value));
        }
        secrets.0.sort_unstable();
        secrets.0.dedup();
        secrets
    }

    fn add_all(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(entries) => entries.values().for_each(|item| self.add_all(item)),
            scalar => {
                if let Some(text) = scalar_text(scalar).filter(|text| text != "true" && text != "false") {
                    self.add(&text);
                }
            }
        }
    }

    /// Adds a secret as it is, and as `Debug` and JSON would spell it.
    fn add(&mut self, secret: &str) {
        if secret.chars().nth(MIN_CHARS - 1).is_none() {
            return;
        }
        if secret.contains(|c: char| !c.is_ascii_graphic() || c == '"' || c == '\\') {
            for quoted in [format!("{secret:?}"), Value::from(secret).to_string()] {
                self.0.push(quoted[1..quoted.len() - 1].into());
            }
        }
        self.0.push(secret.into());
    }

    pub fn mask(&self, text: String) -> String {
        // All are found before any is replaced, or one secret inside another would leave the rest of it.
        let present = self.0.iter().filter(|secret| text.contains(secret.as_str()));
        let mut found: Vec<_> = present
            .flat_map(|secret| text.match_indices(secret))
            .map(|(at, secret)| (at, at + secret.len()))
            .collect();
        found.sort_unstable();
        let (mut masked, mut copied) = (String::new(), 0);
        for (start, end) in found {
            if start >= copied {
                masked.extend([&text[copied..start], MASK]);
            }
            copied = copied.max(end);
        }
        let masked = if copied == 0 { text } else { masked + &text[copied..] };
        match mask_presigned_urls(&masked) {
            Cow::Owned(unsigned) => unsigned,
            Cow::Borrowed(_) => masked,
        }
    }
}
