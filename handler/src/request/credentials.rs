use std::fmt;

use serde_json::Value;

/// AWS credentials from a request. `Debug` hides them.
#[derive(Clone)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename_all = "camelCase", description = "AWS credentials.")
)]
pub struct Credentials {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
}

impl Credentials {
    /// `None` if the keys are empty, which is one way of sending no credentials.
    pub(crate) fn from_json(json: &Value) -> Option<Self> {
        let part = |key| json[key].as_str().filter(|part| !part.is_empty()).map(str::to_owned);
        Some(Self {
            access_key_id: part("accessKeyId")?,
            secret_access_key: part("secretAccessKey")?,
            session_token: part("sessionToken"),
        })
    }

    /// The access key id.
    pub fn access_key_id(&self) -> &str {
        &self.access_key_id
    }

    /// The secret access key.
    pub fn secret_access_key(&self) -> &str {
        &self.secret_access_key
    }

    /// The session token.
    pub fn session_token(&self) -> Option<&str> {
        self.session_token.as_deref()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}
