//! The HTTP client of the SDK, and of the runtime's own calls to AWS.
//!
//! The SDK's own is slow to build. This one has the process's TLS set-up, and leaves HTTP/2 out.

use std::error::Error;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use futures_util::future::BoxFuture;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, Client, connect};
use hyper_util::rt::TokioExecutor;
use lambda_runtime::Service;

use crate::error::{Source, causes};
use crate::transport::{self, IDLE_TIME, SharedClients};

type Https = HttpsConnector<connect::HttpConnector>;

/// By their limit on connecting.
static CLIENTS: SharedClients<Option<Duration>, Client<Dialler, SdkBody>> = SharedClients::new();

/// The client with this limit on connecting. Clones share their connections.
pub(crate) fn client(connect_timeout: Option<Duration>) -> Result<Client<Dialler, SdkBody>, rustls::Error> {
    CLIENTS.get(connect_timeout, || {
        let mut tcp = connect::HttpConnector::new();
        // It would otherwise refuse `https` URLs, which the TLS connector around it handles.
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        // This divides the time among the host's addresses, so that a dead one does not use it all up.
        tcp.set_connect_timeout(connect_timeout);
        let builder = HttpsConnectorBuilder::new().with_tls_config(transport::tls()?);
        let https = builder.https_or_http().enable_http1().wrap_connector(tcp);
        let dialler = Dialler { https, connect_timeout };
        Ok(Client::builder(TokioExecutor::new()).pool_idle_timeout(IDLE_TIME).build(dialler))
    })
}

/// Opens connections. Its limit also covers the name lookup and the TLS handshake, which hyper's does not.
#[derive(Clone)]
pub(crate) struct Dialler {
    https: Https,
    connect_timeout: Option<Duration>,
}

impl Service<http::Uri> for Dialler {
    type Response = <Https as Service<http::Uri>>::Response;
    type Error = Source;
    type Future = BoxFuture<'static, Result<Self::Response, Source>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Source>> {
        self.https.poll_ready(context)
    }

    fn call(&mut self, uri: http::Uri) -> Self::Future {
        let connecting = within(self.connect_timeout, "connection", self.https.call(uri));
        Box::pin(async { connecting.await? })
    }
}

/// Awaits `work`, unless the limit comes first. `what` names its result in the error.
async fn within<F: Future>(limit: Option<Duration>, what: &str, work: F) -> io::Result<F::Output> {
    let Some(limit) = limit else { return Ok(work.await) };
    let timed_out = |_| io::Error::new(io::ErrorKind::TimedOut, format!("no {what} within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(timed_out)
}

/// Makes the SDK send its calls through [`client`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Connections;

impl HttpClient for Connections {
    fn http_connector(&self, settings: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        SharedHttpConnector::new(Connector(settings.clone()))
    }
}

#[derive(Debug)]
struct Connector(HttpConnectorSettings);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let connect_timeout = self.0.connect_timeout();
        let read_timeout = self.0.read_timeout();
        HttpConnectorFuture::new(async move {
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let client =
                client(connect_timeout).map_err(|error| ConnectorError::other(error.into(), None))?;
            let answered = within(read_timeout, "answer", client.request(request)).await;
            let answered = answered.map_err(|error| ConnectorError::timeout(error.into()))?;
            let response = answered.map_err(connector_error)?;
            HttpResponse::try_from(response.map(SdkBody::from_body_1_x))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}

/// Tells the SDK what kind of fault it was. It tries again only after a timeout or an I/O error.
fn connector_error(error: legacy::Error) -> ConnectorError {
    let of_hyper = causes(&error).find_map(<dyn Error>::downcast_ref::<hyper::Error>);
    let io_kind = causes(&error).find_map(<dyn Error>::downcast_ref::<io::Error>).map(io::Error::kind);
    let is_cut_off = of_hyper
        .is_some_and(|cause| cause.is_incomplete_message() || cause.is_closed() || cause.is_canceled());
    if of_hyper.is_some_and(hyper::Error::is_user) {
        ConnectorError::user(error.into())
    } else if io_kind == Some(io::ErrorKind::TimedOut) {
        ConnectorError::timeout(error.into())
    } else if is_cut_off || (io_kind.is_some() && !transport::is_refused_by_tls(&error)) {
        ConnectorError::io(error.into())
    } else {
        ConnectorError::other(error.into(), None)
    }
}
