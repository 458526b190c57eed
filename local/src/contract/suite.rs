//! Sets up a run of the suite: its options, its inputs, and the reasons for which it cannot start.
//!
//! A [`SetupError`] always comes before the first call of the handler.

use std::fmt;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use cfn_schema::Validator;
use serde_json::Value;
use tokio::sync::{OnceCell, watch};

use super::catalogue::checks_and_rules;
use super::error::SetupError;
use super::inputs;
use super::report::{CheckResult, Report};
use super::runner::Runner;
use super::session::{Findings, Setup};
use crate::{ResourceType, Settings};

/// One run of the suite against a resource type. Each check removes what it made.
///
/// ```
/// use std::time::Duration;
///
/// use cfn_local::ResourceType;
/// use cfn_local::contract::{SetupError, Suite};
///
/// async fn test(shelf: &ResourceType) -> Result<(), SetupError> {
///     let suite = Suite::new(shelf).seed(7).max_delay(Duration::ZERO).skip("list_paging");
///     suite.observe(|check| println!("{check} has ended")).run().await?.assert_passed();
///     Ok(())
/// }
/// ```
#[must_use]
pub struct Suite<'r> {
    resource: &'r ResourceType,
    settings: Settings,
    inputs: Option<PathBuf>,
    seed: Option<u64>,
    /// The names of the checks to skip.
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
        // The checks see the flag, clean up and return.
        work.await
    }

    async fn run_checks(mut self, interrupted: watch::Receiver<bool>) -> Result<Report, SetupError> {
        self.require_known_skips()?;
        self.require_basic_handlers()?;

        let provider = self.resource.provider();
        let validator = Validator::new(provider.constraints()).map_err(SetupError)?;
        let mut report = Report::default();
        let input_sets = match &self.inputs {
            Some(folder) => inputs::read(folder, provider.schema(), &validator)?,
            None => {
                let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
                report.seed = Some(seed);
                vec![inputs::generate(provider, &validator, seed)?]
            }
        };

        let setup = Setup {
            resource: self.resource,
            settings: &self.settings,
            validator,
            interrupted,
            custom_route: OnceCell::new(),
        };
        let findings = Findings::new(&setup)?;
        let runner =
            Runner { setup, findings, skipped: &self.skipped, observer: &mut *self.observer, report };
        Ok(runner.run(&input_sets).await)
    }

    fn require_known_skips(&self) -> Result<(), SetupError> {
        let names: Vec<_> = checks_and_rules().map(|(name, _)| name).collect();
        match self.skipped.iter().find(|name| !names.contains(&name.as_str())) {
            Some(unknown) => {
                Err(SetupError(format!("there is no check `{unknown}`; the checks are {}", names.join(", "))))
            }
            None => Ok(()),
        }
    }

    fn require_basic_handlers(&self) -> Result<(), SetupError> {
        for name in ["create", "read", "delete"] {
            if !self.resource.provider().has_handler(name) {
                return Err(SetupError(format!(
                    "the schema declares no `{name}` under `handlers`, and the suite needs create, read and delete"
                )));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Suite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Suite")
            .field("inputs", &self.inputs)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
