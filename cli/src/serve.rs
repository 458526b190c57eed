//! `cargo cfn serve`.

use std::net::TcpListener;

use anyhow::{Context, Result};
use cfn_local::{Event, Handler, Invocation, serve_invoke_api};

use crate::invoke::print_outcome;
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
    let observe = |invocation: &Invocation| {
        let outcome = invocation.response.clone().and_then(|body| Event::parse(&body));
        print_outcome(&outcome, &invocation.log, invocation.elapsed);
    };
    // Callers bring their own requests, so any log group in them is theirs to serve.
    match serve_invoke_api(listener, Handler::process(bootstrap.log_sink(false)), observe).await? {}
}
