//! The protocol of `Custom::` resources: one request takes many calls, and ends in exactly one answer.
//!
//! `docs/custom-resources.md` describes it for authors. Here `request` and `environment` read what was
//! asked. `lifecycle` decides which call comes next, and `driver` makes the calls within the `schedule`, keeping
//! its place in a `course`. `answer` words the result, and `reply` gets it to CloudFormation.

mod answer;
mod attributes;
mod blocked;
mod course;
mod driver;
mod handover;
mod lifecycle;
mod memory;
mod physical_id;
mod replacement;
mod reply;
mod request;
mod retry;
mod schedule;
mod upgrade;

use cfn_schema::Secrets;
use serde_json::value::RawValue;

use self::answer::{Answer, reason_of};
use self::course::Course;
use self::driver::Driver;
use self::lifecycle::Lifecycle;
use self::reply::Reply;
use self::request::Request;
pub(super) use self::request::sns_message;
use super::routes::Routes;
use crate::environment::Environment;
use crate::runtime::{Failure, Invocation, Opened, Payload, Protocol, Response, Tenant};
use crate::{Error, Result};

/// Serves a type's functions as a custom resource.
#[derive(Clone)]
pub(super) struct Custom {
    routes: Routes,
}

/// A request on its way to its answer.
pub(super) struct Exchange {
    request: Request,
    environment: Environment,
    /// How far the request has come, so that even a failure from outside names what it has made.
    course: Course,
    /// Why the request cannot be served. `run` takes it.
    fault: Option<Error>,
}

/// How this invocation's share of a request ends.
pub(super) enum Ending {
    Answered(Answer),
    /// Another invocation goes on, and will answer.
    HandedOver,
}

impl Custom {
    pub fn new(routes: Routes) -> Self {
        Self { routes }
    }

    /// Whether this is a custom resource's request. One that names nowhere to answer is not, unless
    /// answers are returned.
    pub fn recognises(&self, payload: &Payload) -> bool {
        let json = match payload {
            Ok(json) => json,
            Err(unreadable) => &unreadable.remains,
        };
        if self.routes.returns_custom_answer {
            return json.get("RequestType").is_some();
        }
        json["ResponseURL"].is_string()
    }

    fn secrets(&self, request: &Request, environment: &Environment) -> Secrets {
        let mut secrets = Secrets::default();
        request.add_secrets(self.routes.schema(), &mut secrets);
        environment.add_secrets(self.routes.schema(), &mut secrets);
        secrets
    }
}

impl Protocol for Custom {
    type Work = Exchange;
    type Outcome = Ending;

    fn prepare(&self) {}

    fn open(&self, payload: Payload) -> Opened<Exchange> {
        let (request, fault) = Request::read(payload, self.routes.schema());
        let environment = Environment::read();
        Opened {
            name: request.name(),
            secrets: self.secrets(&request, &environment),
            // Everything goes to the function's own log, whichever account asks.
            tenant: Tenant { account_id: None, log_group: None },
            // The driver keeps to `ServiceTimeout`, and nobody repeats a call that is slow.
            time_allowed: None,
            #[cfg(feature = "delivery")]
            cloudwatch: None,
            work: Exchange { request, environment, course: Course::starting_now(), fault },
        }
    }

    async fn run(&self, exchange: &mut Exchange, invocation: &Invocation) -> Result<Ending> {
        let Exchange { request, environment, course, fault } = exchange;
        if let Some(fault) = fault.take() {
            return Err(fault);
        }
        // Nothing may be made if nobody could be told of it.
        Reply::new(request, &self.routes, invocation).check()?;
        if let Some(carried) = Course::carried_by(&request.json)? {
            *course = carried;
        }
        if let Some(cutoff) = invocation.cutoff() {
            let cutoff = cutoff.min(schedule::service_limit(course, request.service_timeout));
            let lifecycle = Lifecycle { request, routes: &self.routes, invocation };
            blocked::plan_answer(lifecycle, course, &invocation.part(invocation.name(), cutoff));
        }
        upgrade::apply(request, course, &self.routes, invocation)?;

        let lifecycle = Lifecycle { request, routes: &self.routes, invocation };
        Driver::new(lifecycle, environment, course).run().await
    }

    fn stand_in(&self, exchange: &Exchange) -> Exchange {
        let Exchange { request, environment, course, .. } = exchange;
        Exchange {
            request: request.clone(),
            environment: environment.clone(),
            course: course.clone(),
            fault: None,
        }
    }

    async fn finish(
        &self,
        exchange: Exchange,
        outcome: Result<Ending, Failure>,
        invocation: &Invocation,
    ) -> Response {
        let Exchange { request, course, .. } = &exchange;
        let answer = match outcome {
            Ok(Ending::HandedOver) => {
                return Response { body: Ok(RawValue::NULL.to_owned()), error_code: None };
            }
            Ok(Ending::Answered(answer)) => answer,
            Err(failure) => {
                let lifecycle = Lifecycle { request, routes: &self.routes, invocation };
                lifecycle.give_up(course, reason_of(&failure))
            }
        };
        invocation
            .despite_blocking(|| Reply::new(request, &self.routes, invocation).send(answer.clone()))
            .await
    }

    fn last_resort(_: &str) -> Box<RawValue> {
        RawValue::NULL.to_owned()
    }
}
