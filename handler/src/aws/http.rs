//! The HTTP client of the SDK, and of the runtime's own calls to AWS.
//!
//! The SDK's own is slow to build. This one has the process's TLS set-up, and leaves HTTP/2 out.

use std::error::Error;
use std::io;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::TokioExecutor;

use super::dialler::{Dialler, within};
use crate::error::causes;
use crate::transport::{self, IDLE_TIME, SharedClients};

/// A pool of connections, and what fills it.
#[derive(Clone)]
pub(crate) struct Pool {
    pub client: Client<Dialler, SdkBody>,
    #[cfg_attr(not(feature = "delivery"), expect(dead_code, reason = "only delivery connects ahead"))]
    pub dialler: Dialler,
}

/// By their limit on connecting.
static POOLS: SharedClients<Option<Duration>, Pool> = SharedClients::new();

/// The pool with this limit on connecting.
pub(crate) fn pool(connect_timeout: Option<Duration>) -> Result<Pool, rustls::Error> {
    POOLS.get(connect_timeout, || {
        let dialler = Dialler::new(connect_timeout)?;
        let client =
            Client::builder(TokioExecutor::new()).pool_idle_timeout(IDLE_TIME).build(dialler.clone());
        Ok(Pool { client, dialler })
    })
}

/// Makes the SDK send its calls through [`pool`].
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
            let pool = pool(connect_timeout).map_err(|error| ConnectorError::other(error.into(), None))?;
            let answered = within(read_timeout, "answer", pool.client.request(request)).await;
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
