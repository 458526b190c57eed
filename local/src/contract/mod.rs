//! The contract suite: all that `cfn test` asserts, and then what CloudFormation really does.
//!
//! ```no_run
//! use cfn_local::contract::Suite;
//! use cfn_local::{Bootstrap, Handler, ResourceType};
//!
//! # async fn test() -> Result<(), Box<dyn std::error::Error>> {
//! let handler = Handler::process(Bootstrap::new("./bootstrap")); // or Handler::function(router.into_fn())
//! let resource = ResourceType::load("example-storage-shelf.json", handler)?;
//! Suite::new(&resource).inputs("inputs").run().await?.assert_passed();
//! # Ok(())
//! # }
//! ```

mod inputs;
mod ledger;
mod lifecycle;
mod production;
mod report;
mod responses;
mod session;

use std::path::PathBuf;
use std::pin::{Pin, pin};
use std::time::Duration;

use cfn_schema::{Provider, Validator};
use serde_json::Value;
use tokio::sync::watch;

use crate::{ResourceType, Settings};
pub use report::{CheckResult, Failure, Report, Verdict};
use responses::Responses;
use session::{Findings, Session, Stop};

/// Why the suite could not start.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

type Run = for<'s> fn(&'s mut Session<'_>) -> Pin<Box<dyn Future<Output = Result<(), Stop>> + Send + 's>>;

struct Check {
    name: &'static str,
    rule: &'static str,
    /// The handlers that it needs, besides `create` and `delete`.
    needs: &'static [&'static str],
    run: Run,
}

macro_rules! checks {
    ($($name:ident $needs:tt: $rule:literal,)*) => {
        pub(super) const CHECKS: &[super::Check] = &[$(
            super::Check { name: stringify!($name), rule: $rule, needs: &$needs, run: |session| Box::pin($name(session)) },
        )*];
    };
}
use checks;

/// The name and the rule of each check, in the order in which they are reported.
pub fn checks_and_rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    let scenarios = lifecycle::CHECKS.iter().chain(production::CHECKS);
    scenarios.map(|check| (check.name, check.rule)).chain(responses::RULES)
}

/// The properties for CREATE and for UPDATE that the suite generates from a seed.
pub fn sample_inputs(provider: &Provider, seed: u64) -> Result<(Value, Value), SetupError> {
    let inputs =
        inputs::generate(provider, &Validator::new(provider.constraints()).map_err(SetupError)?, seed)?;
    Ok((inputs.create, inputs.update))
}

/// One run of the suite against a resource type. Each check removes what it made.
#[must_use]
pub struct Suite<'r> {
    resource: &'r ResourceType,
    settings: Settings,
    inputs: Option<PathBuf>,
    seed: Option<u64>,
    skipped: Vec<String>,
    observer: Box<dyn FnMut(&CheckResult) + Send + 'r>,
}

impl<'r> Suite<'r> {
    /// A suite with generated inputs, a random seed and the default [`Settings`].
    pub fn new(resource: &'r ResourceType) -> Self {
        Self {
            resource,
            settings: Settings::default(),
            inputs: None,
            seed: None,
            skipped: Vec::new(),
            observer: Box::new(|_| ()),
        }
    }

    /// Takes `inputs_<n>_create.json` and `inputs_<n>_update.json` from a folder, as `cfn test` does.
    pub fn inputs(mut self, folder: impl Into<PathBuf>) -> Self {
        self.inputs = Some(folder.into());
        self
    }

    /// Sets the seed of generated inputs.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Replaces the settings, the longest delay and the type configuration included.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Shortens callback delays.
    pub fn max_delay(mut self, delay: Duration) -> Self {
        self.settings.max_delay = Some(delay);
        self
    }

    /// Sets the type configuration.
    pub fn type_configuration(mut self, configuration: Value) -> Self {
        self.settings.type_configuration = Some(configuration);
        self
    }

    /// Skips a check by its name.
    pub fn skip(mut self, name: impl Into<String>) -> Self {
        self.skipped.push(name.into());
        self
    }

    /// Calls `observer` as each check ends.
    pub fn observe(mut self, observer: impl FnMut(&CheckResult) + Send + 'r) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// Runs every check.
    pub async fn run(self) -> Result<Report, SetupError> {
        self.run_until(std::future::pending()).await
    }

    /// Like [`run`](Self::run), but once `interruption` resolves, it cleans up and reports early.
    pub async fn run_until(self, interruption: impl Future<Output = ()>) -> Result<Report, SetupError> {
        let (interrupt, interrupted) = watch::channel(false);
        let mut work = pin!(self.run_checks(interrupted));
        tokio::select! {
            report = &mut work => return report,
            () = interruption => interrupt.send_replace(true),
        };
        work.await
    }

    async fn run_checks(mut self, interrupted: watch::Receiver<bool>) -> Result<Report, SetupError> {
        if let Some(unknown) =
            self.skipped.iter().find(|name| checks_and_rules().all(|(known, _)| known != *name))
        {
            let names: Vec<_> = checks_and_rules().map(|(name, _)| name).collect();
            return Err(SetupError(format!(
                "there is no check `{unknown}`; the checks are {}",
                names.join(", ")
            )));
        }
        let provider = self.resource.provider();
        if let Some(name) = ["create", "read", "delete"].into_iter().find(|name| !provider.has_handler(name))
        {
            return Err(SetupError(format!(
                "the schema declares no `{name}` under `handlers`, and the suite needs create, read and delete"
            )));
        }
        let validator = Validator::new(provider.constraints()).map_err(SetupError)?;
        let seed = self.inputs.is_none().then(|| self.seed.unwrap_or_else(|| fastrand::u32(..).into()));
        let sets = match &self.inputs {
            Some(folder) => inputs::read(folder, provider.schema(), &validator)?,
            None => vec![inputs::generate(provider, &validator, seed.unwrap_or_default())?],
        };

        let mut report = Report { seed, ..Report::default() };
        let mut findings = Findings {
            responses: Responses::new().map_err(SetupError)?,
            first_sightings: Default::default(),
            secrets: self.resource.secrets(&self.settings),
        };
        let on_request = |name: &str| {
            self.skipped
                .iter()
                .any(|skipped| skipped == name)
                .then(|| Verdict::Skipped { reason: "on request".into() })
        };
        for (set, check) in sets
            .iter()
            .flat_map(|set| lifecycle::CHECKS.iter().chain(production::CHECKS).map(move |check| (set, check)))
        {
            let lacking = check.needs.iter().find(|name| !provider.has_handler(name));
            let inapplicable = lacking
                .map(|name| Verdict::Skipped { reason: format!("the schema declares no {name} handler") });
            let verdict = match on_request(check.name).or(inapplicable) {
                Some(verdict) => verdict,
                None => {
                    let mut session = Session::new(
                        self.resource,
                        &self.settings,
                        &validator,
                        set,
                        &mut findings,
                        interrupted.clone(),
                    );
                    let outcome = (check.run)(&mut session).await;
                    report.left_behind.extend(session.clean_up().await);
                    report.left_behind.dedup();
                    match outcome {
                        Ok(()) => Verdict::Passed,
                        Err(Stop::Skip(reason)) => Verdict::Skipped { reason },
                        Err(Stop::Fail(failure)) => Verdict::Failed(failure),
                        Err(Stop::Interrupted) => return Ok(Report { interrupted: true, ..report }),
                    }
                }
            };
            let inputs = set.name.clone().filter(|_| sets.len() > 1);
            report.checks.push(CheckResult { name: check.name, rule: check.rule, inputs, verdict });
            report.checks.last().into_iter().for_each(&mut self.observer);
        }
        for (name, rule) in responses::RULES {
            let verdict =
                on_request(name).unwrap_or_else(|| findings.responses.verdict(name, provider.schema()));
            report.checks.push(CheckResult { name, rule, inputs: None, verdict });
            report.checks.last().into_iter().for_each(&mut self.observer);
        }
        Ok(report)
    }
}

impl std::fmt::Debug for Suite<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Suite")
            .field("inputs", &self.inputs)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
