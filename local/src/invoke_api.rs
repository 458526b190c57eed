//! The Lambda Invoke API, which `cfn test`, `cfn invoke` and the AWS SDKs speak.
//!
//! A caller gets the handler's answer unchanged. A handler that gives none appears as Lambda would report
//! it: with status 200 and the header `x-amz-function-error`.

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
    let secrets_so_far = Mutex::<Arc<Secrets>>::default();
    let shared = Arc::new((resource, observe, secrets_so_far));
    let invoke = move |payload: Bytes| {
        let shared = shared.clone();
        async move {
            let (resource, observe, secrets_so_far) = &*shared;
            let request = serde_json::from_slice(&payload).unwrap_or_default();
            let invocation = resource.handler().invoke(payload.into()).await;
            let response = invocation.response.clone();

            let mut secrets = secrets_so_far.lock().unwrap_or_else(PoisonError::into_inner);
            observe(&Call::new(resource.schema(), request, invocation, &mut secrets));
            response
        }
    };
    serve(listener, invoke).await
}

/// Serves the API, with `invoke` giving the answer to each payload.
pub(crate) async fn serve<F, R>(listener: TcpListener, invoke: F) -> std::io::Result<Infallible>
where
    F: Fn(Bytes) -> R + Clone + Send + Sync + 'static,
    R: Future<Output = Result<Vec<u8>, Fault>> + Send,
{
    let answer = move |request: http::Request| {
        let invoke = invoke.clone();
        async move {
            if !is_invocation(&request) {
                return http::json(
                    404,
                    r#"{"message":"POST to /2015-03-31/functions/TypeFunction/invocations"}"#,
                );
            }
            match invoke(request.into_body()).await {
                Ok(body) => http::json(200, body),
                Err(fault) => function_error(fault),
            }
        }
    };

    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    Ok(http::serve(listener, None, answer).await)
}

fn is_invocation(request: &http::Request) -> bool {
    let path = request.uri().path();
    request.method() == "POST" && path.starts_with("/2015-03-31/functions/") && path.ends_with("/invocations")
}

/// How Lambda reports a function that gave no answer.
fn function_error(fault: Fault) -> http::Response {
    let body = match fault {
        Fault::Function(body) => body,
        fault => json!({ "errorType": "Runtime.Error", "errorMessage": fault.to_string() }).to_string(),
    };
    let mut response = http::json(200, body);
    http::set_header(&mut response, "x-amz-function-error", "Unhandled");
    response
}
