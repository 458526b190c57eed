//! The one HTTP client of the process.
//!
//! The SDK's own reads the system's trust store when it is built, which costs more than the rest of a
//! cold start. This one has its roots compiled in, uses ring, and leaves HTTP/2 out.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{Client, connect};
use hyper_util::rt::TokioExecutor;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::runtime;

type Https = Client<HttpsConnector<connect::HttpConnector>, SdkBody>;

/// The client, and the tokio runtime that it was built on. Connections work only on the runtime that
/// opened them, and each `#[tokio::test]` has its own.
static CLIENT: Mutex<Option<(runtime::Id, Https)>> = Mutex::new(None);

/// The client of the current tokio runtime, which is built on first use. Clones share their connections.
pub(crate) fn client() -> Result<Https, rustls::Error> {
    let mut slot = CLIENT.lock().unwrap_or_else(PoisonError::into_inner);
    let runtime = runtime::Handle::current().id();
    if let Some((owner, client)) = slot.as_ref()
        && *owner == runtime
    {
        return Ok(client.clone());
    }
    let client = build_client()?;
    *slot = Some((runtime, client.clone()));
    Ok(client)
}

fn build_client() -> Result<Https, rustls::Error> {
    let mut tcp = connect::HttpConnector::new();
    // It would otherwise refuse `https` URLs, which the TLS connector around it handles.
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(Duration::from_secs(3)));
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but aws-lc adds 65 ms to a cold start"
    )]
    let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls =
        tls.with_safe_default_protocol_versions()?.with_root_certificates(roots()).with_no_client_auth();
    let https =
        HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1().wrap_connector(tcp);
    // Lambda freezes the process between calls, and the server has closed a connection that sat for long.
    Ok(Client::builder(TokioExecutor::new()).pool_idle_timeout(Duration::from_secs(20)).build(https))
}

/// Mozilla's roots, and those in the file that `AWS_CA_BUNDLE` or `SSL_CERT_FILE` names.
fn roots() -> RootCertStore {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    if let Some(file) = ["AWS_CA_BUNDLE", "SSL_CERT_FILE"].iter().find_map(std::env::var_os)
        && let Ok(certificates) = CertificateDer::pem_file_iter(file)
    {
        roots.add_parsable_certificates(certificates.map_while(Result::ok));
    }
    roots
}

/// Makes the SDK send its calls through [`client`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Connections;

impl HttpClient for Connections {
    fn http_connector(&self, _: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        SharedHttpConnector::new(*self)
    }
}

impl HttpConnector for Connections {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::new(async {
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let client = client().map_err(|error| ConnectorError::other(error.into(), None))?;
            let response = client.request(request).await.map_err(|error| ConnectorError::io(error.into()))?;
            HttpResponse::try_from(response.map(SdkBody::from_body_1_x))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}
