//! What the SDK's client and the one for REST services have in common: TLS, time limits and `Retry-After`.
//!
//! The roots are compiled in, since reading the system's trust store costs more than the rest of a cold start.

use std::error::Error;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rustls::crypto::ring::{self, kx_group};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::runtime;

use crate::error::causes;

/// The most that connecting may take, with the TLS handshake.
pub(crate) const CONNECT_TIME: Duration = Duration::from_secs(3);
/// The most that one call of a service may take, with its retries. It fits into a READ.
pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(25);
/// Lambda freezes the process between calls, and the server has closed a connection that sat for long.
pub(crate) const IDLE_TIME: Duration = Duration::from_secs(20);

/// How many clients of one kind are kept.
const MAX_CLIENTS: usize = 16;

/// The one TLS set-up: ring, and HTTP/1.1.
pub(crate) fn tls() -> Result<ClientConfig, rustls::Error> {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but aws-lc adds 65 ms to a cold start"
    )]
    let mut provider = ring::default_provider();
    // The first group is the one that is offered. Every server has P-256, and it takes a fraction of the time
    // of P-384, which rustls would offer.
    provider.kx_groups = vec![kx_group::SECP256R1, kx_group::X25519, kx_group::SECP384R1];
    let builder = ClientConfig::builder_with_provider(Arc::new(provider));
    Ok(builder.with_safe_default_protocol_versions()?.with_root_certificates(roots()).with_no_client_auth())
}

/// Mozilla's roots, and those in the files that `AWS_CA_BUNDLE` and `SSL_CERT_FILE` name.
fn roots() -> RootCertStore {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    let mut files: Vec<_> = ["AWS_CA_BUNDLE", "SSL_CERT_FILE"].iter().filter_map(std::env::var_os).collect();
    files.dedup();
    for file in files {
        match CertificateDer::pem_file_iter(&file) {
            Ok(certificates) => _ = roots.add_parsable_certificates(certificates.map_while(Result::ok)),
            Err(error) => tracing::warn!("The certificates in {} cannot be read: {error}", file.display()),
        }
    }
    roots
}

/// Clients that outlast an invocation, so that the next one uses their connections.
///
/// There is one for each setting `S` and each tokio runtime: connections work only on the runtime that
/// opened them, and each `#[tokio::test]` has its own.
pub(crate) struct SharedClients<S, C>(Mutex<Vec<((runtime::Id, S), C)>>);

impl<S: PartialEq, C: Clone> SharedClients<S, C> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The client with this setting, which is built on first use.
    pub fn get<E>(&self, setting: S, build: impl FnOnce() -> Result<C, E>) -> Result<C, E> {
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = (runtime::Handle::current().id(), setting);
        if let Some((_, client)) = clients.iter().find(|(key, _)| *key == wanted) {
            return Ok(client.clone());
        }
        let client = build()?;
        if clients.len() == MAX_CLIENTS {
            clients.remove(0);
        }
        clients.push((wanted, client.clone()));
        Ok(client)
    }
}

/// The delay that a `Retry-After` header asks for, in seconds or as a date.
///
/// A date counts from the answer's own `Date` header, if it has one, since the two clocks may differ.
pub(crate) fn retry_after(header: &str, date_header: Option<&str>) -> Option<Duration> {
    if let Ok(seconds) = header.trim().parse::<f64>() {
        return (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    let due = httpdate::parse_http_date(header).ok()?;
    let sent = date_header.and_then(|date| httpdate::parse_http_date(date).ok());
    Some(due.duration_since(sent.unwrap_or_else(SystemTime::now)).unwrap_or_default())
}

/// The innermost cause. The errors of HTTP clients say little themselves.
pub(crate) fn root_cause<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    causes(error).last().unwrap_or(error)
}

/// Whether TLS itself has failed, as over a certificate. Trying again at once would not change that.
pub(crate) fn is_refused_by_tls(error: &(dyn Error + 'static)) -> bool {
    causes(error).any(|mut cause| {
        // The `source` of an I/O error skips the error that it wraps.
        while let Some(wrapped) = cause.downcast_ref().and_then(io::Error::get_ref) {
            cause = wrapped;
        }
        cause.is::<rustls::Error>()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_in_seconds_or_a_date() {
        let sent = Some("Wed, 21 Oct 2015 07:28:00 GMT");
        let cases = [
            ("7", None, Some(7000)),
            ("0.5", None, Some(500)),
            ("Wed, 21 Oct 2015 07:29:30 GMT", sent, Some(90_000)),
            ("Wed, 21 Oct 2015 07:29:30 GMT", None, Some(0)),
            ("-1", None, None),
            ("NaN", None, None),
            ("soon", sent, None),
        ];
        for (header, date, millis) in cases {
            assert_eq!(retry_after(header, date), millis.map(Duration::from_millis), "{header}");
        }
    }
}
