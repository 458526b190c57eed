//! What a command tells its user while it runs.

use serde::Serialize;

use crate::hooks::HookResult;
use crate::plan::Plan;
use crate::report::StackEvent;
use crate::secrets::Secrets;

/// Something to show while a command runs. Secrets are masked.
///
/// ```
/// use cfn_local::Settings;
/// use cfn_stack::{Engine, Progress, Store};
///
/// let engine = Engine::new(Store::new(".cfn"), [], Settings::default()).on_progress(|progress| {
///     if let Progress::Event(event) = progress {
///         println!("{} is {}", event.logical_resource_id, event.resource_status);
///     }
/// });
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// What an update is about to do.
    Plan(&'a Plan),
    /// The stack is already as the deployment asks, so nothing is done.
    UpToDate,
    /// An event of the stack or of a nested one.
    Event(&'a StackEvent),
    /// What a handler logged during a call that failed, or during any call if the engine shows all logs.
    Log(&'a str),
    /// Something that did not stop the command.
    Warning(&'a str),
    /// A value that the template needs and that was not given.
    Invented(&'a Invention),
    /// What a hook has said of a change set, or of anything in a plan. Otherwise hooks show in events.
    Hook(&'a HookResult),
}

/// A value that was made up, since the deployment [mocks all others](crate::Deployment::mock_others).
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Invention {
    /// The flag of `cargo cfn stack deploy` that gives such a value: `--mock`, `--export`, `--parameter` or
    /// `--resolve`.
    pub flag: String,
    /// What that flag calls it, such as `Queue.Arn`.
    pub name: String,
    /// The value. A list is given as JSON.
    pub value: String,
}

/// The user's function that sees [`Progress`].
pub(crate) struct Observer(Box<dyn Fn(Progress<'_>) + Send + Sync>);

impl Observer {
    pub fn new(function: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self(Box::new(function))
    }

    pub fn notify(&self, progress: Progress<'_>) {
        (self.0)(progress);
    }

    /// Shows a warning in our own words. What it quotes from a handler must be masked already.
    pub fn warn(&self, secrets: &Secrets, message: &str) {
        self.notify(Progress::Warning(&secrets.mask_no_echo(message)));
    }
}
