//! One command's work on a tree of stacks.
//!
//! There is one way forward: bring each resource in line with a template. A rollback does the same
//! with the earlier template, and the command after a kill does the same from wherever it stopped.
//! That works because every step is in the journal before its handler is called.

mod calls;
mod converge;
mod create;
mod holders;
mod import;
mod lifecycle;
mod provision;
mod remove;

use std::collections::{BTreeSet, HashMap};
use std::pin::Pin;
use std::sync::Arc;

use cfn_local::{ResourceType, Settings};

use crate::mocks::Mocks;
use crate::state::{Entry, EventState, Instance, Journal, Owners, Resource, StackState, home_of, now};
use crate::template::{Evaluator, Loader, Template, with_room_to_recurse};
use crate::types::STACK_TYPE;
use crate::{Engine, Error, Progress, StackEvent, Status};

type Step<T> = Result<T, Stop>;
type Nested<'r, T> = Pin<Box<dyn Future<Output = Step<T>> + Send + 'r>>;

/// Work on a nested stack. Polling goes through every level above it, which no thread has room for.
fn nested_work<'r, T>(work: impl Future<Output = Step<T>> + Send + 'r) -> Nested<'r, T> {
    let mut work = Box::pin(work);
    Box::pin(std::future::poll_fn(move |context| with_room_to_recurse(|| work.as_mut().poll(context))))
}

/// Why a step did not succeed.
enum Stop {
    Failed(Failure),
    /// The journal cannot be written, so nothing more may be started.
    State(Error),
}

struct Failure {
    /// For the status of whatever is next to fail because of it.
    reason: String,
    /// The innermost failure, with its place, once it has an event.
    cause: Option<String>,
}

impl Failure {
    fn cause(&self) -> &str {
        self.cause.as_ref().unwrap_or(&self.reason)
    }

    /// The reason for a stack's status, which in the service would lack the cause.
    fn explanation(&self) -> String {
        self.cause.as_ref().map_or(self.reason.clone(), |cause| format!("{} {cause}", self.reason))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::State(error)
    }
}

fn fail<T>(reason: impl Into<String>) -> Step<T> {
    Err(Stop::Failed(Failure { reason: reason.into(), cause: None }))
}

/// Separates a failure, which a caller can handle, from an error that ends the command.
fn attempt<T>(outcome: Step<T>) -> Result<Result<T, Failure>, Error> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Failed(failure)) => Ok(Err(failure)),
        Err(Stop::State(error)) => Err(error),
    }
}

/// A logical resource.
#[derive(Clone)]
pub(crate) struct Site {
    pub stack: String,
    /// The logical ids of the nested stacks on the way, each followed by `/`.
    pub path: String,
    pub id: String,
    pub type_name: String,
}

impl Site {
    fn inner_path(&self) -> String {
        format!("{}{}/", self.path, self.id)
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{} ({})", self.path, self.id, self.type_name)
    }
}

pub(crate) struct Run<'e> {
    engine: &'e Engine,
    pub journal: Journal,
    pub evaluator: Evaluator,
    settings: Settings,
    loader: Loader,
    ancestors: Vec<Arc<Template>>,
    mocks: Mocks,
    owners: Owners,
    import_existing: bool,
    rolling_back: bool,
    /// The logical ids of each stack that this pass has been through.
    converged: HashMap<String, BTreeSet<String>>,
}

impl<'e> Run<'e> {
    pub fn new(engine: &'e Engine, journal: Journal) -> Self {
        // A stack stays where it was created.
        let (mut settings, (region, account)) = (engine.settings.clone(), home_of(&journal.tree.root));
        (settings.region, settings.account_id) = (region.into(), account.into());
        let mut evaluator = Evaluator::new(journal.tree.secrets.clone());
        for kind in engine.types.values() {
            evaluator.secrets.add_for_now(&kind.secrets(&settings));
        }
        let (loader, ancestors, mocks, owners, import_existing, rolling_back, converged) = Default::default();
        Self {
            engine,
            journal,
            evaluator,
            settings,
            loader,
            ancestors,
            mocks,
            owners,
            import_existing,
            rolling_back,
            converged,
        }
    }

    fn stack(&self, id: &str) -> &StackState {
        &self.journal.tree.stacks[id]
    }

    fn held(&self, site: &Site) -> Resource {
        self.stack(&site.stack).resources.get(&site.id).cloned().unwrap_or_default()
    }

    fn kind(&self, site: &Site) -> Step<&'e ResourceType> {
        self.engine
            .types
            .get(&site.type_name)
            .map_or_else(|| fail(format!("there is no handler for {}", site.type_name)), Ok)
    }

    fn edit(&mut self, site: &Site, change: impl FnOnce(&mut Resource)) {
        self.journal.edit(&site.stack, &site.id, change);
    }

    fn put(&mut self, site: &Site, instance: &Instance) {
        self.edit(site, |resource| resource.put(instance));
    }

    fn save(&mut self) -> Result<(), Error> {
        for (text, secrecy) in self.evaluator.secrets.take_unsaved() {
            self.journal.stage(Entry::Secret { text, secrecy });
        }
        self.journal.save()
    }

    fn warn(&self, message: &str) {
        self.engine.warn(&self.evaluator.secrets, message);
    }

    /// Saves an event together with all that is staged, and shows it.
    fn record(&mut self, stack: &str, event: EventState) -> Result<(), Error> {
        let shown = StackEvent::new(&self.evaluator.secrets, stack, &event);
        self.journal.stage(Entry::Event { stack: stack.into(), event });
        self.save()?;
        self.engine.notify(Progress::Event(&shown));
        Ok(())
    }

    fn set_status(&mut self, stack: &str, status: Status, reason: Option<&str>) -> Result<(), Error> {
        self.record(stack, event(None, STACK_TYPE, Some(stack), status, reason))
    }

    /// Gives a resource a status. It is about `instance`, or else the current one.
    fn report(
        &mut self,
        site: &Site,
        instance: Option<&Instance>,
        status: Status,
        reason: Option<&str>,
    ) -> Result<(), Error> {
        let current = self.stack(&site.stack).current(&site.id);
        let physical_id = instance.or(current).and_then(|instance| instance.physical_id.as_deref());
        let event = event(Some(&site.id), &site.type_name, physical_id, status, reason);
        // The clean-up of a predecessor says nothing about the resource that the stack has now.
        if instance.zip(current).is_none_or(|(instance, current)| instance.key == current.key) {
            self.edit(site, |resource| {
                let failure = resource.latest.take().filter(|latest| latest.status == Status::CreateFailed);
                let kept =
                    failure.and_then(|failure| failure.reason).filter(|_| status == Status::DeleteComplete);
                resource.latest = Some(EventState { reason: event.reason.clone().or(kept), ..event.clone() });
            });
        }
        self.record(&site.stack, event)
    }

    /// Gives a resource a failed status, and returns the first cause with its place.
    fn report_failure(
        &mut self,
        site: &Site,
        instance: Option<&Instance>,
        status: Status,
        failure: Failure,
    ) -> Result<String, Error> {
        self.report(site, instance, status, Some(&failure.reason))?;
        Ok(failure.cause.unwrap_or_else(|| format!("{site} {status}: {}", failure.reason)))
    }
}

fn event(
    logical_id: Option<&str>,
    type_name: &str,
    physical_id: Option<&str>,
    status: Status,
    reason: Option<&str>,
) -> EventState {
    EventState {
        id: new_token(),
        time: now(),
        logical_id: logical_id.map(String::from),
        type_name: type_name.into(),
        physical_id: physical_id.map(String::from),
        status,
        reason: reason.map(String::from),
    }
}

fn new_token() -> String {
    uuid::Uuid::new_v4().to_string()
}
