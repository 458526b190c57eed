//! One service: its URL, and the headers that every request to it has.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::{Method, Url};

use super::headers::Headers;
use super::request::Request;
use crate::runtime::Caller;
use crate::{Error, ErrorCode, Result, ResultExt};

/// A client for one service, and for one call of a handler. Connections are shared between all clients.
///
/// A path is a literal, which is appended to the service's URL. Add what varies with [`Request::segment`].
#[derive(Clone)]
#[must_use]
pub struct Client {
    pub(super) caller: Caller,
    pub(super) base_url: Url,
    pub(super) headers: Headers,
}

impl Client {
    pub(crate) fn new(caller: Caller, base_url: &str) -> Result<Self> {
        // The URL is not quoted, since it may hold a password.
        let base_url = Url::parse(base_url)
            .or_fail(ErrorCode::InvalidRequest, "The base URL of the handler's HTTP client is not a URL")?;
        if !matches!(base_url.scheme(), "https" | "http") {
            return Err(Error::invalid_request(
                "The base URL of the handler's HTTP client does not begin with https:// or http://",
            ));
        }
        if !base_url.username().is_empty() || base_url.password().is_some() {
            return Err(Error::invalid_request(
                "The base URL of the handler's HTTP client has a user name or a password in it",
            ));
        }
        Ok(Self { caller, base_url, headers: Headers::default() })
    }

    /// Sets a header. A value of eight bytes or more is masked if the name suggests a credential, as `X-Api-Key` does.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.set(&self.caller, name, value);
        self
    }

    /// Sets a header whose value is masked, whatever its name.
    pub fn secret_header(mut self, name: &str, value: &str) -> Self {
        self.headers.set_secret(&self.caller, name, value);
        self
    }

    /// Authenticates with a bearer token.
    pub fn bearer(self, token: &str) -> Self {
        self.caller.add_secret(token);
        self.secret_header("authorization", &format!("Bearer {token}"))
    }

    /// Authenticates with a user's name and password.
    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        // Some services take their key as the user, with no password or with `X`.
        self.caller.add_secret(if password.len() <= 1 { user } else { password });
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.secret_header("authorization", &format!("Basic {encoded}"))
    }

    /// Begins a GET.
    pub fn get(&self, path: &'static str) -> Request {
        Request::new(self, Method::GET).path(path)
    }

    /// Begins a GET of a URL that the service has given, as for the next page. It must be on the same host.
    ///
    /// A relative one counts from the client's URL, and not from that of the page that gave it.
    pub fn get_link(&self, url: &str) -> Request {
        Request::new(self, Method::GET).link(url)
    }

    /// Begins a HEAD.
    pub fn head(&self, path: &'static str) -> Request {
        Request::new(self, Method::HEAD).path(path)
    }

    /// Begins a POST.
    pub fn post(&self, path: &'static str) -> Request {
        Request::new(self, Method::POST).path(path)
    }

    /// Begins a PUT.
    pub fn put(&self, path: &'static str) -> Request {
        Request::new(self, Method::PUT).path(path)
    }

    /// Begins a PATCH.
    pub fn patch(&self, path: &'static str) -> Request {
        Request::new(self, Method::PATCH).path(path)
    }

    /// Begins a DELETE.
    pub fn delete(&self, path: &'static str) -> Request {
        Request::new(self, Method::DELETE).path(path)
    }
}

/// Leaves out the headers and most of the URL, which may hold credentials.
impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("host", &self.base_url.host_str()).finish_non_exhaustive()
    }
}
