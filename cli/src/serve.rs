//! `cargo cfn serve`: offers a handler through the Lambda Invoke API, as `sam local start-lambda` does.
//!
//! It listens on loopback only, shows each call, and runs until it is interrupted.

use std::net::TcpListener;
use std::process::ExitCode;

use anyhow::{Context, Result};
use cfn_local::hook::{self, Hook};
use cfn_local::{Handler, ResourceType, serve_resource_type};

use crate::call;
use crate::output::{self, PLAIN, Stream, paint};
use crate::subject::HandlerArgs;

/// Offer the Lambda Invoke API on loopback, for `cfn test` and `cfn invoke`
#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 3001)]
    port: u16,
    #[command(flatten)]
    handler: HandlerArgs,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let subject = args.handler.subject()?;
    let listener = TcpListener::bind(("127.0.0.1", args.port))
        .with_context(|| format!("cannot listen on port {}; choose another with --port", args.port))?;

    let address = listener.local_addr()?;
    output::line(paint(PLAIN, format_args!("Serving {} on http://{address}", subject.type_name())));

    // The caller writes the requests. If they name a log group, the logs must go to the caller's CloudWatch,
    // so we start none of our own.
    let handler = Handler::process(subject.bootstrap.clone().log_sink(false));
    let served = match subject.hook() {
        Some(schema) => {
            let hook = Hook::new(schema.clone(), handler);
            hook::serve(listener, hook, |ended| call::print_hook(ended, Stream::Stdout)).await
        }
        None => {
            let resource = ResourceType::new(subject.provider().clone(), handler);
            serve_resource_type(listener, resource, |ended| call::print(ended, Stream::Stdout)).await
        }
    };

    // Serving ends only with an error, so there is no successful value to match.
    match served? {}
}
