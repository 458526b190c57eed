//! The Lambda Invoke API, which `cfn test`, `cfn invoke` and the AWS SDKs speak.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::json;

use crate::{Fault, Handler, Invocation, http};

/// Answers `POST /2015-03-31/functions/NAME/invocations`, for any name, until the listener fails.
/// `observe` sees each invocation.
pub async fn serve_invoke_api(
    listener: TcpListener,
    handler: Handler,
    observe: impl Fn(&Invocation) + Send + Sync + 'static,
) -> std::io::Result<Infallible> {
    let shared = Arc::new((handler, observe));
    let answer = move |request: http::Request| {
        let shared = shared.clone();
        async move {
            let path = request.uri().path();
            let is_invocation = path.starts_with("/2015-03-31/functions/") && path.ends_with("/invocations");
            if request.method() != "POST" || !is_invocation {
                return http::json(
                    404,
                    r#"{"message":"POST to /2015-03-31/functions/TypeFunction/invocations"}"#,
                );
            }
            let (handler, observe) = &*shared;
            let invocation = handler.invoke(request.into_body().into()).await;
            observe(&invocation);
            let error = match invocation.response {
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
    http::serve(tokio::net::TcpListener::from_std(listener)?, answer).await
}
