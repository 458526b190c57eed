//! The headers of a request. A credential is masked from the moment at which it is set.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::runtime::Caller;
use crate::{Error, ErrorCode, Result};

/// The endings of words in the names of headers that carry credentials.
const SECRET_WORDS: &str = "auth authentication authorization cookie credential credentials key password secret session signature token";

/// What is only guessed to be a credential is masked from this length on. A shorter one would garble other text.
const SHORTEST_GUESS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Headers {
    map: HeaderMap,
    /// The first header that could not be set. It fails the request, so that setters can be chained.
    fault: Option<(ErrorCode, String)>,
}

impl Headers {
    /// Sets a header, in place of any earlier one of its name.
    pub fn set(&mut self, caller: &Caller, name: &str, value: &str) {
        let is_secret = suggests_credential(name) && value.len() >= SHORTEST_GUESS;
        if is_secret {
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
            if let Some((_, token)) = after_prefix
                && token.len() >= SHORTEST_GUESS
            {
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

fn suggests_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_secret_word = |word: &str| SECRET_WORDS.split(' ').any(|ending| word.ends_with(ending));
    // An idempotency key grants nothing, and helps to find the request in the service's log.
    name.split(['-', '_']).any(is_secret_word) && !name.contains("idempoten")
}
