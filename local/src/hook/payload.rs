//! Stands in for the S3 object from which a hook downloads its target.

use bytes::Bytes;
use serde_json::Value;

use crate::http::{self, Server};

/// How a target reaches the hook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Delivery {
    /// In the request's `targetModel`.
    Inline,
    /// From a presigned URL.
    Served,
    /// That URL answers 403, as one does that has expired.
    Refused,
    /// It gives only the first half.
    Garbled,
}

/// A loopback server with one payload. It stops when this is dropped.
pub(super) struct Payload {
    pub url: String,
    _server: Server,
}

impl Payload {
    pub async fn start(model: &Value, delivery: Delivery) -> std::io::Result<Self> {
        let mut body = Bytes::from(model.to_string());
        if delivery == Delivery::Garbled {
            body.truncate(body.len() / 2);
        }
        // Other users of this machine can reach the port, and a target may hold secrets.
        let target = format!("/payload.json?X-Amz-Signature={}", uuid::Uuid::new_v4().simple());
        let signed = target.clone();
        let answer = move |request: http::Request| {
            let is_signed = request.uri().path_and_query().is_some_and(|asked| *asked == *signed);
            std::future::ready(if is_signed && delivery != Delivery::Refused {
                http::json(200, body.clone())
            } else {
                http::json(403, "<Error><Code>AccessDenied</Code></Error>")
            })
        };
        let server = Server::start(answer).await?;
        Ok(Self { url: format!("http://{}{target}", server.address), _server: server })
    }
}
