//! Sets up a run of the suite: its options, its inputs, and the reasons for which it cannot start.
//!
//! A [`SetupError`] always comes before the first call of the handler.

use std::fmt;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use cfn_schema::Validator;
use serde_json::{Value, json};
use tokio::sync::{OnceCell, watch};

use super::catalogue::checks_and_rules;
use super::error::SetupError;
use super::inputs::{self, Exports, Inputs, Overrides};
use super::report::{CheckResult, Report, Warning};
use super::runner::Runner;
use super::selection::Selection;
use super::session::{Findings, Setup};
use crate::document::read_value;
use crate::{DynamicReferences, ResourceType, Settings, check_type_configuration};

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
    overrides: Option<PathBuf>,
    exports: Exports,
    configuration_file: Option<PathBuf>,
    selection: Selection,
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
            overrides: None,
            exports: Exports::default(),
            configuration_file: None,
            selection: Selection::default(),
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

    /// Puts the values of an `overrides.json` into generated inputs. Written inputs are left as they are.
    pub fn overrides(mut self, file: impl Into<PathBuf>) -> Self {
        self.overrides = Some(file.into());
        self
    }

    /// Gives the value of the placeholder `{{name}}` in inputs and overrides.
    pub fn export(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.exports.0.insert(name.into(), value.into());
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

    /// Takes the type configuration from a JSON or YAML file, unless it is set otherwise. The file must
    /// exist if the schema declares a configuration, and is not read if it does not.
    pub fn type_configuration_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.configuration_file = Some(file.into());
        self
    }

    /// Runs this check, and no other that is not named in the same way. A rule for all responses is still
    /// reported if it is broken.
    pub fn only(mut self, name: impl Into<String>) -> Self {
        self.selection.only.push(name.into());
        self
    }

    /// Skips a check by its name.
    pub fn skip(mut self, name: impl Into<String>) -> Self {
        self.selection.skipped.insert(name.into(), "on request".into());
        self
    }

    /// Skips the checks that this file names, if it exists. It holds `{ "name_of_check": "the reason" }`.
    pub fn skips_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.selection.file = Some(file.into());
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
        self.selection.settle(&Vec::from_iter(checks_and_rules().map(|(name, _)| name)))?;
        self.require_basic_handlers()?;
        self.settle_configuration().map_err(SetupError)?;

        let validator = Validator::new(self.resource.provider().constraints()).map_err(SetupError)?;
        let mut report = Report::default();
        report.warnings.extend(self.warning_of_missing_configuration());
        let input_sets = match &self.inputs {
            Some(folder) => inputs::read(folder, self.resource.provider(), &validator, &self.exports)?,
            None => {
                let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
                report.seed = Some(seed);
                vec![self.generate_inputs(&validator, seed)?]
            }
        };

        let setup = Setup {
            resource: self.resource,
            settings: &self.settings,
            validator,
            has_quoted_scalars: input_sets.iter().any(Inputs::has_quoted_scalars),
            interrupted,
            custom_route: OnceCell::new(),
        };
        let findings = Findings::new(&setup)?;
        let runner =
            Runner { setup, findings, selection: &self.selection, observer: &mut *self.observer, report };
        Ok(runner.run(&input_sets).await)
    }

    fn generate_inputs(&self, validator: &Validator, seed: u64) -> Result<Inputs, SetupError> {
        let overrides = match &self.overrides {
            Some(file) => Overrides::read(file, &self.exports)?,
            None => Overrides::default(),
        };
        inputs::generate(self.resource.provider(), validator, seed, &overrides)
    }

    /// Reads the type configuration's file if that is needed, and holds the configuration to the schema.
    fn settle_configuration(&mut self) -> Result<(), String> {
        let is_wanted = self.resource.schema().configuration.is_some();
        let is_given = self.resource.type_configuration(&self.settings).is_some();
        if let Some(file) = self.configuration_file.as_ref().filter(|_| is_wanted && !is_given) {
            let content = read_value(file)
                .map_err(|error| format!("the type configuration cannot be read: {error}"))?;
            self.settings.type_configuration = Some(content);
        }

        let Some(written) = self.resource.type_configuration(&self.settings) else { return Ok(()) };
        // An invented value is left out, since it need not fit the schema.
        let resolved = DynamicReferences::replace_in_json(written, |name| self.settings.references.get(name));
        check_type_configuration(self.resource.provider(), &resolved)
    }

    /// A handler may have another source for its settings, or else fall back on the real service.
    fn warning_of_missing_configuration(&self) -> Option<Warning> {
        if self.resource.type_configuration(&self.settings).is_some() {
            return None;
        }
        check_type_configuration(self.resource.provider(), &json!({})).err()?;
        let message = "The schema requires a type configuration, and none is given. Give one with \
            --type-configuration FILE, or Suite::type_configuration.";
        Some(Warning::of_inputs(None, message.into()))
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
