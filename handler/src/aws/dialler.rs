//! Opens the connections of an HTTP client, some of them before they are needed.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::Uri;
use hyper::rt::{Read, ReadBuf};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use lambda_runtime::Service;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::error::Source;
use crate::transport::{self, IDLE_TIME};

type Https = HttpsConnector<HttpConnector>;
type Connection = <Https as Service<Uri>>::Response;

/// A clone shares the spare connections.
#[derive(Clone)]
pub(crate) struct Dialler {
    https: Https,
    /// It also covers the name lookup and the TLS handshake, which hyper's own limit does not.
    connect_timeout: Option<Duration>,
    spares: Arc<Mutex<Vec<Spare>>>,
}

/// A connection that was begun before any request asked for it.
struct Spare {
    uri: Uri,
    begun: Instant,
    connecting: JoinHandle<Result<Connection, Source>>,
}

impl Dialler {
    pub fn new(connect_timeout: Option<Duration>) -> Result<Self, rustls::Error> {
        let mut tcp = HttpConnector::new();
        // It would otherwise refuse `https` URLs, which the TLS connector around it handles.
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        // This divides the time among the host's addresses, so that a dead one does not use it all up.
        tcp.set_connect_timeout(connect_timeout);
        let builder = HttpsConnectorBuilder::new().with_tls_config(transport::tls()?);
        let https = builder.https_or_http().enable_http1().wrap_connector(tcp);
        Ok(Self { https, connect_timeout, spares: Arc::default() })
    }

    /// Begins a connection, for the next request to that server which finds none in the client's pool.
    #[cfg(feature = "delivery")]
    pub fn dial_ahead(&mut self, uri: Uri) {
        let connecting = tokio::spawn(self.dial(uri.clone()));
        self.fresh_spares().push(Spare { uri, begun: Instant::now(), connecting });
    }

    fn dial(&mut self, uri: Uri) -> BoxFuture<'static, Result<Connection, Source>> {
        let connecting = within(self.connect_timeout, "connection", self.https.call(uri));
        Box::pin(async { connecting.await? })
    }

    fn fresh_spares(&self) -> MutexGuard<'_, Vec<Spare>> {
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        spares.retain(|spare| spare.begun.elapsed() < IDLE_TIME);
        spares
    }

    fn take_spare(&self, uri: &Uri) -> Option<Spare> {
        let mut spares = self.fresh_spares();
        let leads_there =
            |spare: &Spare| spare.uri.scheme() == uri.scheme() && spare.uri.authority() == uri.authority();
        let index = spares.iter().position(leads_there)?;
        Some(spares.remove(index))
    }
}

impl Service<Uri> for Dialler {
    type Response = Connection;
    type Error = Source;
    type Future = BoxFuture<'static, Result<Connection, Source>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Source>> {
        self.https.poll_ready(context)
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let Some(spare) = self.take_spare(&uri) else { return self.dial(uri) };
        let mut dialler = self.clone();
        Box::pin(async move {
            if let Ok(Ok(mut connection)) = spare.connecting.await
                && is_open(&mut connection)
            {
                return Ok(connection);
            }
            dialler.dial(uri).await
        })
    }
}

/// A server that has not been asked anything has nothing to say, unless it has hung up.
fn is_open(connection: &mut Connection) -> bool {
    let mut byte = [0];
    let mut buffer = ReadBuf::new(&mut byte);
    Pin::new(connection).poll_read(&mut Context::from_waker(Waker::noop()), buffer.unfilled()).is_pending()
}

/// Awaits `work`, unless the limit comes first. `what` names its result in the error.
pub(super) async fn within<F: Future>(limit: Option<Duration>, what: &str, work: F) -> io::Result<F::Output> {
    let Some(limit) = limit else { return Ok(work.await) };
    let timed_out = |_| io::Error::new(io::ErrorKind::TimedOut, format!("no {what} within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(timed_out)
}
