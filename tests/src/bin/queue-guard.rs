//! A hook as a process, for what only shows there: delivery, deadlines and a Lambda hook's environment.

use cfn_handler::Result;
use cfn_handler::hook::Verdict;
use cfn_tests::guard::aws_sqs_queue::ResourceModel as Queue;
use cfn_tests::guard::{Hook, Request};

/// The queue's name says what to do.
async fn queue(request: Request<Queue>) -> Result<Verdict> {
    let target = request.target();
    match target.queue_name.required()?.as_str() {
        "stall" => std::future::pending().await,
        "block" => loop {
            std::thread::park();
        },
        "time" => Ok(target.queue_name.finding(format!("{} s left", request.time_left().as_secs())).into()),
        "connect" => request.aws_config().map(|_| Verdict::pass()),
        _ => {
            let token = request.configuration().scanner.as_ref().and_then(|scanner| scanner.token.as_ref());
            tracing::info!("scanning {:?} with {token:?}", target.passphrase.get()?);
            Ok(target
                .delay_seconds
                .finding(format!("the limit is {}", request.configuration().max_delay))
                .into())
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    Hook::new().resource(queue).run().await
}
