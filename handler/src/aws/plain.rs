//! HTTP calls that the runtime makes without an SDK client.
//!
//! Each SDK crate takes long to build, so a service of which we need one operation is called from here.

use std::time::SystemTime;

use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_types::body::SdkBody;
use cfn_schema::Partition;
use http_body_util::BodyExt;

use crate::transport::CONNECT_TIME;
use crate::{Credentials, Error, Result};

/// Why a call got no answer.
pub(crate) type Trouble = Box<dyn std::error::Error + Send + Sync>;

/// What a server answered.
pub(crate) struct Reply {
    pub status: http::StatusCode,
    pub body: String,
}

/// One service in one region, and the credentials for it.
pub(crate) struct Service<'s> {
    /// As it stands in host names and signatures.
    pub name: &'static str,
    pub region: &'s str,
    pub credentials: &'s Credentials,
}

/// The URL of a service, unless the environment names another in `variable`.
pub(crate) fn endpoint(service: &str, region: &str, variable: &str) -> Result<String> {
    // The region becomes part of a host name, so a dot or a slash in it could lead to another host.
    if !region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(Error::invalid_request("the request's region is not a region"));
    }
    let usual = || format!("https://{service}.{region}.{}", Partition::of(region).url_suffix);
    Ok(super::endpoint_override(Some(variable)).unwrap_or_else(usual))
}

/// Begins to connect to a server that [`send`] will soon be asked to call. A failure is left for that call to report.
#[cfg(feature = "delivery")]
pub(crate) fn connect_ahead(url: &str) {
    if let (Ok(mut pool), Ok(uri)) = (super::http::pool(Some(CONNECT_TIME)), url.parse()) {
        pool.dialler.dial_ahead(uri);
    }
}

/// Sends a request once, with a time limit only on connecting.
pub(crate) async fn send(request: http::request::Builder, body: String) -> Result<Reply, Trouble> {
    let client = super::http::pool(Some(CONNECT_TIME))?.client;
    let request = request.body(SdkBody::from(body))?;
    let response = client.request(request).await?;
    let status = response.status();
    // Reading to the end frees the connection for the next invocation.
    let body = response.into_body().collect().await?.to_bytes();
    Ok(Reply { status, body: String::from_utf8_lossy(&body).into_owned() })
}

impl Service<'_> {
    /// Signs a POST that has this one header, and sends it once.
    pub async fn post(&self, url: &str, header: (&str, &str), body: String) -> Result<Reply, Trouble> {
        let identity = super::sdk_credentials(self.credentials).into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(self.region)
            .name(self.name)
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()?;
        let signable =
            SignableRequest::new("POST", url, [header].into_iter(), SignableBody::Bytes(body.as_bytes()))?;
        let (signature, _) = sign(signable, &parameters.into())?.into_parts();

        let mut request = http::Request::post(url).header(header.0, header.1);
        for (name, value) in signature.headers() {
            request = request.header(name, value);
        }
        send(request, body).await
    }
}
