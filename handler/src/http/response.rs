//! A service's whole answer. What cannot be decoded in it is the service's fault.

use std::fmt;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, ErrorCode, Result};

/// An answer with a status of 2xx, read to its end.
pub struct Response {
    /// The request's method and path, for messages.
    pub(super) label: String,
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

impl Response {
    /// The status, such as 201.
    pub fn status(&self) -> u16 {
        self.status.as_u16()
    }

    /// The first header of this name, if its value is ASCII.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body as UTF-8, with U+FFFD for what is not.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// Decodes the body.
    ///
    /// One that is not JSON, such as a proxy's page, is a ServiceInternalError, which a step tries again. JSON
    /// that is no `T` is a GeneralServiceException that names the place.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let Self { label, status, .. } = self;
        let json: Value = serde_json::from_slice(&self.body).map_err(|error| {
            let message = format!("{label} answered {status} with a body that is not JSON: {error}");
            Error::new(ErrorCode::ServiceInternalError, message)
        })?;
        serde_path_to_error::deserialize(json).map_err(|error| {
            // serde's other messages quote the value, which may be a secret that the service has just made.
            let cause = error.inner().to_string();
            let fault = if cause.starts_with("missing field") { &cause } else { "a value of another kind" };
            let message = format!("{label} answered with unexpected JSON: {fault} at `{}`", error.path());
            Error::new(ErrorCode::GeneralServiceException, message)
        })
    }
}

/// Leaves out the headers and the body, which may hold secrets.
impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("status", &self.status)
            .field("bytes", &self.body.len())
            .finish_non_exhaustive()
    }
}
