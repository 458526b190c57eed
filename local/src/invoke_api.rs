//! The Lambda Invoke API, which `cfn test`, `cfn invoke` and the AWS SDKs speak.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use cfn_schema::Secrets;
use serde_json::json;

use crate::{Call, Fault, Handler, Invocation, ResourceType, http};

/// Answers `POST /2015-03-31/functions/NAME/invocations`, for any name, until it is dropped.
///
/// `observe` sees each invocation as it is. To show one to people, use [`serve_resource_type`].
pub async fn serve_invoke_api(
    listener: TcpListener,
    handler: Handler,
    observe: impl Fn(&Invocation) + Send + Sync + 'static,
) -> std::io::Result<Infallible> {
    let shared = Arc::new((handler, observe));
    let invoke = move |payload: Bytes| {
        let shared = shared.clone();
        async move {
            let (handler, observe) = &*shared;
            let invocation = handler.invoke(payload.into()).await;
            observe(&invocation);
            invocation.response
        }
    };
    serve(listener, invoke).await
}

/// Like [`serve_invoke_api`], but `observe` sees each call with the secrets of all requests so far masked.
///
/// The caller still gets the handler's answer as it is.
pub async fn serve_resource_type(
    listener: TcpListener,
    resource: ResourceType,
    observe: impl Fn(&Call) + Send + Sync + 'static,
) -> std::io::Result<Infallible> {
    let shared = Arc::new((resource, observe, Mutex::<Arc<Secrets>>::default()));
    let invoke = move |payload: Bytes| {
        let shared = shared.clone();
        async move {
            let (resource, observe, secrets) = &*shared;
            let request = serde_json::from_slice(&payload).unwrap_or_default();
            let invocation = resource.handler().invoke(payload.into()).await;
            let response = invocation.response.clone();
            let mut secrets = secrets.lock().unwrap_or_else(PoisonError::into_inner);
            observe(&Call::new(resource.schema(), request, invocation, &mut secrets));
            response
        }
    };
    serve(listener, invoke).await
}

async fn serve<F, R>(listener: TcpListener, invoke: F) -> std::io::Result<Infallible>
where
    F: Fn(Bytes) -> R + Clone + Send + Sync + 'static,
    R: Future<Output = Result<Vec<u8>, Fault>> + Send,
{
    let answer = move |request: http::Request| {
        let invoke = invoke.clone();
        async move {
            let path = request.uri().path();
            let is_invocation = path.starts_with("/2015-03-31/functions/") && path.ends_with("/invocations");
            if request.method() != "POST" || !is_invocation {
                return http::json(
                    404,
                    r#"{"message":"POST to /2015-03-31/functions/TypeFunction/invocations"}"#,
                );
            }
            let error = match invoke(request.into_body()).await {
                Ok(body) => return http::json(200, body),
                Err(Fault::Function(body)) => body,
                Err(fault) => {
                    json!({ "errorType": "Runtime.Error", "errorMessage": fault.to_string() }).to_string()
                }
            };
            let mut response = http::json(200, error);
            http::set_header(&mut response, "x-amz-function-error", "Unhandled");
            response
        }
    };
    listener.set_nonblocking(true)?;
    Ok(http::serve(tokio::net::TcpListener::from_std(listener)?, answer).await)
}
