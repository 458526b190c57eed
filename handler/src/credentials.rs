//! The credentials that come with a request. Only their accessors give them away.

use std::fmt;

use cfn_schema::Secrets;

/// AWS credentials from a request. `Debug` hides them.
///
/// An SDK client needs only `Context::aws_config`. These are for a library that signs its own calls:
///
/// ```
/// use cfn_handler::Credentials;
///
/// fn headers(credentials: &Credentials) -> Vec<(&str, &str)> {
///     match credentials.session_token() {
///         Some(token) => vec![("x-amz-security-token", token)],
///         None => Vec::new(),
///     }
/// }
/// ```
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
    /// `None` if a key is empty, which is one way of sending no credentials. An empty token means none.
    pub(crate) fn new(access_key_id: &str, secret_access_key: &str, session_token: &str) -> Option<Self> {
        if access_key_id.is_empty() || secret_access_key.is_empty() {
            return None;
        }
        Some(Self {
            access_key_id: access_key_id.to_owned(),
            secret_access_key: secret_access_key.to_owned(),
            session_token: (!session_token.is_empty()).then(|| session_token.to_owned()),
        })
    }

    /// Has all three parts masked.
    pub(crate) fn add_to(&self, secrets: &mut Secrets) {
        secrets.add(&self.access_key_id);
        secrets.add(&self.secret_access_key);
        if let Some(token) = &self.session_token {
            secrets.add(token);
        }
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
