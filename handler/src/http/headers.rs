//! The headers of a request. A credential is masked from the moment at which it is set.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::runtime::Caller;
use crate::{Error, ErrorCode, Result};

/// Parts of the names of headers that carry credentials.
const SECRET_NAMES: [&str; 9] =
    ["auth", "cookie", "credential", "key", "password", "secret", "session", "signature", "token"];

#[derive(Clone, Default)]
pub(super) struct Headers {
    map: HeaderMap,
    /// The first header that could not be set. It fails the request, so that setters can be chained.
    fault: Option<(ErrorCode, String)>,
}

impl Headers {
    /// Sets a header, in place of any earlier one of its name.
    pub fn set(&mut self, caller: &Caller, name: &str, value: &str) {
        let lower_case = name.to_ascii_lowercase();
        let is_secret = SECRET_NAMES.iter().any(|part| lower_case.contains(part));
        // An idempotency key grants nothing, and helps to find the request in the service's log.
        if is_secret && !lower_case.contains("idempoten") {
            self.set_secret(caller, name, value);
        } else {
            self.insert(name, value, false);
        }
    }

    pub fn set_secret(&mut self, caller: &Caller, name: &str, value: &str) {
        caller.add_secret(value);
        // A service quotes the token without what goes before it, as in `Bearer TOKEN` or `Token token=TOKEN`.
        for part in value.split([',', ';']) {
            let after_prefix = part.trim().trim_end_matches('=').rsplit_once([' ', '=']);
            if let Some((_, token)) = after_prefix {
                caller.add_secret(token.trim_matches('"'));
            }
        }
        self.insert(name, value, true);
    }

    fn insert(&mut self, name: &str, value: &str, is_secret: bool) {
        let Ok(parsed_name) = HeaderName::try_from(name) else {
            self.fault.get_or_insert((ErrorCode::InternalFailure, format!("{name:?} cannot name a header")));
            return;
        };
        let Ok(mut parsed_value) = HeaderValue::try_from(value) else {
            let code = if is_secret { ErrorCode::InvalidCredentials } else { ErrorCode::InvalidRequest };
            let message =
                format!("the header {name} has a line break or another control character in its value");
            self.fault.get_or_insert((code, message));
            return;
        };
        parsed_value.set_sensitive(is_secret);
        self.map.insert(parsed_name, parsed_value);
    }

    pub fn to_map(&self) -> Result<HeaderMap> {
        match &self.fault {
            Some((code, message)) => Err(Error::new(*code, message)),
            None => Ok(self.map.clone()),
        }
    }
}
