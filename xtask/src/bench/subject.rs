//! A handler under measurement. Every answer is checked, so that it cannot seem fast by failing.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cfn_local::{Bootstrap, Handler};
use serde_json::Value;

use super::cloud::Cloud;
use super::workload::{Expectation, Workload};

/// The name of the bare lambda_runtime echo, the least that any handler in Rust costs.
pub const FLOOR: &str = "floor";

pub struct Subject<'c> {
    pub name: &'static str,
    pub handler: Handler,
    cloud: &'c Cloud,
}

impl<'c> Subject<'c> {
    pub fn new(name: &'static str, bootstrap: Bootstrap, cloud: &'c Cloud) -> Self {
        Self { name, handler: Handler::process(cloud.wire(bootstrap).env("RUST_LOG", "info")), cloud }
    }

    /// Times one invocation.
    pub async fn call(&self, workload: &Workload) -> Result<Duration> {
        let invocation = self.handler.invoke(workload.request.to_string().into()).await;
        let response: Value = serde_json::from_slice(&invocation.response?)?;
        let received = self.cloud.take_received();
        let is_right = match &workload.expectation {
            _ if self.name == FLOOR => response["status"] == "SUCCESS",
            Expectation::Model(model) => {
                response["status"] == "SUCCESS" && response["resourceModel"] == *model
            }
            Expectation::Uploaded => {
                matches!(&received.answers[..], [answer] if answer["Status"] == "SUCCESS")
            }
            Expectation::Approved => response["hookStatus"] == "SUCCESS",
        };
        ensure!(is_right, "{} gave {:.300}\n{}", self.name, response.to_string(), invocation.log);

        let must_deliver = self.name != FLOOR && workload.names_log_group();
        let has_delivered = received.batches_of_lines > 0 && received.calls_with_metrics > 0;
        ensure!(has_delivered || !must_deliver, "{} did not deliver\n{}", self.name, invocation.log);
        Ok(invocation.elapsed)
    }

    /// The subject's folder under `/proc`.
    async fn process(&self) -> Result<PathBuf> {
        let id = self.handler.process_id().await.context("the subject has ended")?;
        Ok(format!("/proc/{id}").into())
    }

    /// How long all threads of the process have run so far.
    pub async fn cpu_time(&self) -> Result<Duration> {
        let threads = self.process().await?.join("task");
        let mut nanos = 0;
        for thread in fs::read_dir(threads)? {
            // crhelper has a thread for each request, which may have ended by now.
            let Ok(statistics) = fs::read_to_string(thread?.path().join("schedstat")) else { continue };
            let time_on_cpu = statistics.split(' ').next().unwrap_or_default();
            nanos += time_on_cpu.parse::<u64>()?;
        }
        Ok(Duration::from_nanos(nanos))
    }

    /// The most memory that the process has had resident.
    pub async fn peak_mib(&self) -> Result<f64> {
        let status = fs::read_to_string(self.process().await?.join("status"))?;
        let (_, rest) = status.split_once("VmHWM:").context("no VmHWM")?;
        let kib = rest.split_whitespace().next().context("no VmHWM")?;
        Ok(kib.parse::<f64>()? / 1024.0)
    }
}
