//! What the shell needs to know of one kind of request.
//!
//! For each request the shell calls [`Protocol::open`], [`Protocol::run`] and [`Protocol::finish`], once
//! each and in that order. If `run` blocks its thread, another thread finishes a [`Protocol::stand_in`].

use std::time::Duration;

use cfn_schema::Secrets;
use serde::Serialize;
use serde_json::value::RawValue;

#[cfg(feature = "delivery")]
use super::delivery::CloudWatch;
use super::invocation::{Failure, Invocation};
use super::logs::Tenant;
use super::payload::Payload;
use crate::{ErrorCode, Result};

/// A format of requests and responses, and the work that lies between the two.
///
/// The shell clones it for each request, so a clone must be cheap.
pub(crate) trait Protocol: Clone + Send + Sync + 'static {
    /// A request that has been read, and whatever its response must remember.
    type Work: Send + 'static;
    /// What the work gives if it does not fail.
    type Outcome: Send;

    /// Does slow set-up while the process would otherwise only wait for its first request.
    ///
    /// A request may come first, so the work must not count on this.
    fn prepare(&self);

    /// Reads a request. `payload` is an error if it is not JSON, or is nested too deeply.
    ///
    /// This cannot fail, because a faulty request is answered and logged like any other: keep the fault
    /// in the work, and return it from [`run`](Self::run). Do not log here, since nothing is masked yet.
    fn open(&self, payload: Payload) -> Opened<Self::Work>;

    /// Does the work. The shell catches a panic, and drops the future at the invocation's cut-off.
    ///
    /// `work` is only lent, so that what has been noted in it reaches [`finish`](Self::finish) even then.
    fn run(
        &self,
        work: &mut Self::Work,
        invocation: &Invocation,
    ) -> impl Future<Output = Result<Self::Outcome>> + Send;

    /// As much of `work` as [`finish`](Self::finish) needs to answer a failure. It is never run.
    fn stand_in(&self, work: &Self::Work) -> Self::Work;

    /// Makes the response. What it logs still belongs to the invocation, but it has no time limit.
    ///
    /// A failure has been logged and masked already. Any other text for the user must go through
    /// [`Invocation::message_for_user`].
    fn finish(
        &self,
        work: Self::Work,
        outcome: Result<Self::Outcome, Failure>,
        invocation: &Invocation,
    ) -> impl Future<Output = Response> + Send;

    /// The response after a panic outside [`run`](Self::run), when nothing is left of the request.
    fn last_resort(message: &str) -> Box<RawValue>;
}

/// A request, taken apart into what the shell needs and the work that is the protocol's own.
pub(crate) struct Opened<W> {
    /// The subject of the shell's messages, as in "CREATE timed out".
    pub name: &'static str,
    /// What must never show in a log line or a message.
    pub secrets: Secrets,
    pub tenant: Tenant,
    /// How long the sender waits for the response, if it may give up before Lambda does.
    pub time_allowed: Option<Duration>,
    /// Where the log and the metrics go. With `None` the log is only printed, and there are no metrics.
    #[cfg(feature = "delivery")]
    pub cloudwatch: Option<CloudWatch>,
    pub work: W,
}

#[cfg(feature = "custom")]
impl<W> Opened<W> {
    /// The same request with its work wrapped, for a protocol that is made of others.
    pub fn map<V>(self, wrap: impl FnOnce(W) -> V) -> Opened<V> {
        Opened {
            name: self.name,
            secrets: self.secrets,
            tenant: self.tenant,
            time_allowed: self.time_allowed,
            #[cfg(feature = "delivery")]
            cloudwatch: self.cloudwatch,
            work: wrap(self.work),
        }
    }
}

/// The end of an invocation.
#[derive(Clone)]
pub(crate) struct Response {
    /// What Lambda returns to its caller.
    pub body: Result<Box<RawValue>, LambdaError>,
    /// The code under which the metrics count a failure.
    #[cfg_attr(not(feature = "delivery"), expect(dead_code, reason = "only metrics need it"))]
    pub error_code: Option<ErrorCode>,
}

/// A failure of the function itself, for a protocol whose caller expects one.
///
/// Lambda repeats an asynchronous request that ends in one, and CloudFormation shows nothing of it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LambdaError {
    pub error_type: &'static str,
    /// Masked already.
    pub error_message: String,
}
