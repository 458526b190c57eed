//! `cargo cfn serve`.

use std::net::TcpListener;

use anyhow::{Context, Result};
use cfn_local::{Call, Handler, ResourceType, serve_resource_type};

use crate::invoke::call_lines;
use crate::output::{self, PLAIN, paint};
use crate::subject::{HandlerArgs, single};

/// Offer the Lambda Invoke API on loopback, for `cfn test` and `cfn invoke`
#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 3001)]
    port: u16,
    #[command(flatten)]
    handler: HandlerArgs,
}

pub async fn run(args: Args) -> Result<bool> {
    let (provider, bootstrap) = single(args.handler.bootstraps()?)?;
    let listening = TcpListener::bind(("127.0.0.1", args.port));
    let listener = listening
        .with_context(|| format!("cannot listen on port {}; choose another with --port", args.port))?;
    output::line(paint(
        PLAIN,
        format_args!("Serving {} on http://{}", provider.schema().type_name, listener.local_addr()?),
    ));
    // Callers bring their own requests, so any log group in them is theirs to serve.
    let resource = ResourceType::new(provider, Handler::process(bootstrap.log_sink(false)));
    let observe = |call: &Call| call_lines(call).into_iter().for_each(output::line);
    match serve_resource_type(listener, resource, observe).await? {}
}
