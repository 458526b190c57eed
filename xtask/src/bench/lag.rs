//! What a CloudWatch that lags adds to a warm call, by what is missing of its log stream.

use std::time::Duration;

use anyhow::Result;
use cfn_local::Bootstrap;

use super::cloud::{Cloud, Network};
use super::compare::median_ms;
use super::subject::Subject;
use super::workload::Workload;

const LAG: Duration = Duration::from_millis(30);
/// How long the slow handler takes. It is about two calls of a service.
const SLOW: Duration = Duration::from_millis(200);
const CALLS: usize = 11;

/// Each case, with the key of the request that gets a new value for every call.
const CASES: [(&str, Option<&str>); 3] = [
    ("Known stream", None),
    ("New stream", Some("logicalResourceId")),
    ("New group", Some("providerLogGroupName")),
];

pub async fn measure(ours: &Bootstrap) -> Result<()> {
    println!("| Handler | Log | Added, ms | Round trips |");
    println!("|---|---|--:|--:|");
    for handler_time in [SLOW, Duration::ZERO] {
        let cloud = Cloud::start(Network { lag: LAG, ..Network::TLS }).await?;
        let millis = handler_time.as_millis();
        let subject = Subject::new("ours", ours.clone().env("BENCH_SLEEP_MS", millis.to_string()), &cloud);
        subject.call(&Workload::machine(1).with_log_group()).await?;

        for (case, changing_key) in CASES {
            let mut added = Vec::new();
            for number in 0..CALLS {
                let mut workload = Workload::machine(1).with_log_group();
                if let Some(key) = changing_key {
                    workload.request["requestData"][key] = format!("New{number}").into();
                }
                added.push(subject.call(&workload).await?.saturating_sub(handler_time));
            }
            let added = median_ms(&mut added);
            println!("| {millis} ms | {case} | {added:.0} | {:.0} |", added / LAG.as_millis() as f64);
        }
    }
    Ok(())
}
