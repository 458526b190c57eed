//! The commands that need handlers: plan, deploy, delete and drift.
//!
//! Each makes every check that needs no handler, and only then hands over to the part that does the work. All
//! but `plan` hold the stack's lock. A refused deployment has changed nothing, except that it may have
//! finished an earlier rollback, clean-up or deletion.

use std::fmt;

use cfn_local::custom::Function;
use cfn_local::hook::Hook;
use cfn_local::{ResourceType, Settings};

use crate::caller::Caller;
use crate::conflicts;
use crate::deployment::Deployment;
use crate::drift::{self, Drift};
use crate::error::{Error, Problem};
use crate::hooks;
use crate::plan::{self, Draft, Plan};
use crate::progress::{Observer, Progress};
use crate::report::Stack;
use crate::run::{self, Run};
use crate::stack_id::name_of;
use crate::state::{Found, Journal, Lock, Store, Tree};
use crate::status::Status;
use crate::template::Outside;
use crate::types::Types;

/// As many as a bootstrap can have processes.
const MAX_JOBS: usize = 100;

/// How an engine goes about every command.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub is_strict: bool,
    pub jobs: usize,
    pub shows_all_logs: bool,
}

/// Plays CloudFormation for some resource types.
///
/// Each future may be dropped at any point, like a killed process: the next deployment or deletion
/// of that stack goes on from there. They need a tokio runtime with timers.
///
/// ```
/// use cfn_local::Settings;
/// use cfn_stack::{Deployment, Engine, Status, Store};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// let template = folder.path().join("template.yml");
/// std::fs::write(&template, "Resources: { Queue: { Type: AWS::SQS::Queue } }")?;
///
/// // With no resource types of its own, this engine can only deploy mocks.
/// let engine = Engine::new(Store::new(folder.path()), [], Settings::default());
/// let deployment = Deployment::new("demo", template).mock("Queue", "orders");
///
/// assert_eq!(engine.plan(&deployment).await?.changes.len(), 1);
/// assert_eq!(engine.deploy(&deployment).await?.stack_status, Status::CreateComplete);
/// assert_eq!(engine.delete("demo", &[]).await?.stack_status, Status::DeleteComplete);
/// # Ok(())
/// # }
/// ```
pub struct Engine {
    store: Store,
    types: Types,
    settings: Settings,
    options: Options,
    observer: Observer,
}

impl Engine {
    /// The region and account of `settings` apply to new stacks; an existing one keeps its own. Its dynamic
    /// references serve templates too.
    pub fn new(store: Store, types: impl IntoIterator<Item = ResourceType>, settings: Settings) -> Self {
        let options = Options { is_strict: false, jobs: 1, shows_all_logs: false };
        Self { store, types: Types::new(types), settings, options, observer: Observer::new(|_| {}) }
    }

    /// Whether what CloudFormation would refuse is an error. By default it is a warning.
    #[must_use]
    pub fn strict(mut self, is_strict: bool) -> Self {
        self.options.is_strict = is_strict;
        self
    }

    /// Works on up to this many independent resources at a time, and at most 100. The default is one.
    ///
    /// A process takes one call at a time, so give each bootstrap the same
    /// [`concurrency`](cfn_local::Bootstrap::concurrency).
    #[must_use]
    pub fn jobs(mut self, limit: usize) -> Self {
        self.options.jobs = limit.clamp(1, MAX_JOBS);
        self
    }

    /// Whether the log of every call is shown. By default that of a failed one is, and the warnings of the others.
    #[must_use]
    pub fn show_all_logs(mut self, show: bool) -> Self {
        self.options.shows_all_logs = show;
        self
    }

    /// Sends the requests for one type of custom resource to `function`, whatever their `ServiceToken`.
    ///
    /// `type_name` is `Custom::Name` or `AWS::CloudFormation::CustomResource`. Without this, `Custom::Name`
    /// goes to the one resource type of this engine whose name ends in `::Name`.
    ///
    /// ```
    /// use cfn_local::custom::Function;
    /// use cfn_local::{Bootstrap, Handler, Settings};
    /// use cfn_stack::{Engine, Store};
    ///
    /// let seed = Function::new(Handler::process(Bootstrap::new("./seed/bootstrap")));
    /// let engine = Engine::new(Store::new(".cfn"), [], Settings::default()).with_custom("Custom::Seed", seed);
    /// ```
    #[must_use]
    pub fn with_custom(mut self, type_name: impl Into<String>, function: Function) -> Self {
        self.types.add_function(type_name.into(), function);
        self
    }

    /// Has a hook judge each deployment and deletion, and each plan. It replaces any earlier one of its name.
    ///
    /// Mocked resources are judged too, by their properties in the template. A rollback and a clean-up call no hook.
    #[must_use]
    pub fn with_hook(mut self, hook: Hook) -> Self {
        self.types.add_hook(hook);
        self
    }

    /// Sets the function that sees progress as it happens.
    #[must_use]
    pub fn on_progress(mut self, observer: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.observer = Observer::new(observer);
        self
    }

    /// Checks a deployment and says what it would do. It writes nothing, and calls no handler but
    /// READ, for imports. It asks the hooks what the deployment would, and fails if one refuses.
    pub async fn plan(&self, deployment: &Deployment) -> Result<Plan, Error> {
        let (mut run, mut draft) = self.check(deployment)?;
        conflicts::refuse_dead_end(run.recorder.tree())?;
        if deployment.import_existing {
            run::predict_imports(&mut run, &mut draft).await?;
        }
        self.announce(&mut run, &draft)?;
        if self.types.has_hooks() && draft.is_up_to_date {
            self.show_what_hooks_miss(&draft, &["no hook is asked, since nothing changes".into()])?;
        } else if self.types.has_hooks() {
            hooks::judge_everything(&run.caller, &self.observer, &draft.outlooks, &draft.secrets).await?;
            let unplanned =
                draft.warnings.iter().map(|warning| format!("hooks cannot judge what has {warning}"));
            self.show_what_hooks_miss(&draft, &unplanned.collect::<Vec<_>>())?;
        }
        Ok(self.publish(&draft, deployment))
    }

    /// Creates or updates a stack, after finishing any rollback, clean-up or deletion left undone.
    pub async fn deploy(&self, deployment: &Deployment) -> Result<Stack, Error> {
        // The lock is a file named after the stack, so a bad name has to be refused before it is taken.
        if deployment.name_problem().is_some() {
            self.check(deployment)?;
        }
        let _lock = self.store.lock(&deployment.name)?;
        let (mut run, mut draft) = self.check(deployment)?;
        conflicts::refuse_dead_end(run.recorder.tree())?;

        let has_resumed = run::resume(&mut run).await?;
        if has_resumed {
            // The draft was made for the stack as it was before.
            (run, draft) = self.check(deployment)?;
        }
        if deployment.import_existing {
            run::predict_imports(&mut run, &mut draft).await?;
        }
        self.announce(&mut run, &draft)?;

        if draft.is_up_to_date {
            self.observer.notify(Progress::UpToDate);
        } else {
            let stack_exists = run.recorder.tree().root_stack().is_some();
            if stack_exists {
                self.observer.notify(Progress::Plan(&self.publish(&draft, deployment)));
            }
            hooks::judge_change_sets(&run.caller, &self.observer, &draft.outlooks, &draft.secrets).await?;
            run::deploy(&mut run, deployment, draft).await?;
        }
        let tree = run.recorder.tree();
        if self.options.is_strict && !run.recorder.hazards.is_empty() {
            return Err(Error::Hazardous {
                stack_id: tree.root.clone(),
                warnings: run.recorder.hazards.clone(),
            });
        }
        Ok(Stack::new(tree, &tree.stacks[&tree.root]))
    }

    /// Deletes a stack in any status. The resources with a logical id in `retain` are left in being,
    /// also by whichever command finishes this deletion. `Nested/Id` names one in a nested stack.
    pub async fn delete(&self, name_or_id: &str, retain: &[&str]) -> Result<Stack, Error> {
        let (_lock, found) = self.open_locked(name_or_id)?;
        let tree = &found.journal.tree;
        let stack = found.stack();
        if stack.status == Status::DeleteComplete {
            return Ok(Stack::new(tree, stack));
        }
        conflicts::refuse_held_by_parent(tree, stack)?;

        let mut run = self.start_run(found.journal, None);
        let exports = run.exports()?;
        let stack = run.recorder.stack(&found.stack_id);
        let retained =
            plan::check_deletion(&self.types, run.recorder.tree(), &exports, stack, name_or_id, retain)?;
        if !retain.is_empty() && stack.status != Status::DeleteFailed {
            let finding = Problem::general(format!(
                "CloudFormation retains resources on request only in a stack that is DELETE_FAILED, and this one is \
                 {}. There, deploy a DeletionPolicy first",
                stack.status
            ));
            self.show_findings(&mut run, vec![finding])?;
        }
        run::delete(&mut run, &found.stack_id, &retained).await?;
        Ok(Stack::new(run.recorder.tree(), run.recorder.stack(&found.stack_id)))
    }

    /// Compares each resource of a stack, and of those nested in it, with what READ returns.
    pub async fn drift(&self, name_or_id: &str) -> Result<Vec<Drift>, Error> {
        let (_lock, found) = self.open_locked(name_or_id)?;
        let tree = &found.journal.tree;
        drift::detect(&self.caller(tree, None), tree, found.stack()).await
    }

    /// Finds a stack, and takes the lock of its root.
    fn open_locked(&self, name_or_id: &str) -> Result<(Lock, Found), Error> {
        let unlocked = self.store.open(name_or_id)?;
        let lock = self.store.lock(name_of(&unlocked.journal.tree.root))?;
        // Another command may have written to the journal before the lock was ours.
        let found = self.store.open(&unlocked.stack_id)?;
        Ok((lock, found))
    }

    /// Makes all checks of a deployment that need no handler.
    fn check(&self, deployment: &Deployment) -> Result<(Run<'_>, Draft), Error> {
        let name_problem = deployment.name_problem();
        let found = if name_problem.is_some() { None } else { self.store.find(&deployment.name)? };
        let journal = match found {
            Some(found) => {
                conflicts::refuse_all_but_root(&found.journal.tree, found.stack())?;
                found.journal
            }
            None => self.store.start(self.settings.new_stack_id(&deployment.name)),
        };
        conflicts::refuse_move(&journal.tree, &self.settings)?;

        let mut run = self.start_run(journal, deployment.mock_others);
        let tree = run.recorder.tree();
        let mut outside = Outside::new(&tree.root, run.exports()?);
        outside.given_references = self.settings.references.clone();
        let checked = plan::check_deployment(&self.types, deployment, tree, outside);
        if let Some(name_problem) = name_problem {
            // The template is checked all the same, so that the user sees every problem at once.
            let mut problems = vec![name_problem];
            if let Err(Error::Invalid(others)) = checked {
                problems.extend(others);
            }
            return Err(Error::Invalid(problems));
        }
        let mut draft = checked?;
        run.mask(draft.secrets);
        draft.secrets = run.recorder.secrets.clone();
        Ok((run, draft))
    }

    /// `mock_others` is what a deployment sets that to.
    fn caller(&self, tree: &Tree, mock_others: Option<bool>) -> Caller<'_> {
        let has_mocked_others = tree.root_stack().is_some_and(|stack| stack.definition.mocks.others);
        let mut settings = self.settings.clone();
        settings.invents_references |= mock_others.unwrap_or(has_mocked_others);
        Caller::new(&self.types, settings, self.options, &self.observer, &tree.root)
    }

    fn start_run(&self, journal: Journal, mock_others: Option<bool>) -> Run<'_> {
        Run::new(self.caller(&journal.tree, mock_others), &self.store, &self.observer, journal)
    }

    /// Says what the checks have found and invented.
    fn announce(&self, run: &mut Run, draft: &Draft) -> Result<(), Error> {
        self.show_findings(run, draft.findings.clone())?;
        run.recorder.show_inventions(draft.inventions.clone());
        self.show_what_hooks_miss(draft, &draft.hidden_from_hooks)?;

        // A misspelt type would otherwise be mocked, and the deployment succeed in silence.
        let is_all_mocked = draft.inputs.mocks.others && !draft.has_call && draft.warnings.is_empty();
        let type_names: Vec<&str> = self.types.all().map(|kind| kind.schema().type_name.as_str()).collect();
        if is_all_mocked && !type_names.is_empty() && !self.types.has_hooks() {
            let message =
                format!("every resource is mocked, since none has the type {}", type_names.join(" or "));
            self.observer.warn(&draft.secrets, &message);
        }
        Ok(())
    }

    /// Warns of what hooks cannot judge, or refuses to go on without that.
    fn show_what_hooks_miss(&self, draft: &Draft, messages: &[String]) -> Result<(), Error> {
        if self.options.is_strict && !messages.is_empty() {
            let problems = messages.iter().cloned().map(Problem::general).collect();
            return Err(Error::Invalid(plan::tidy(problems, &draft.secrets)));
        }
        for message in messages {
            self.observer.warn(&draft.secrets, message);
        }
        Ok(())
    }

    /// Warns of what the service would refuse, or refuses it too.
    fn show_findings(&self, run: &mut Run, findings: Vec<Problem>) -> Result<(), Error> {
        if self.options.is_strict && !findings.is_empty() {
            return Err(Error::Invalid(plan::tidy(findings, &run.recorder.secrets)));
        }
        run.recorder.show_findings(findings);
        Ok(())
    }

    /// Makes a draft public, and shows its warnings.
    fn publish(&self, draft: &Draft, deployment: &Deployment) -> Plan {
        let published = draft.publish(&self.types, &deployment.name);
        for warning in &published.warnings {
            self.observer.warn(&draft.secrets, warning);
        }
        published.plan
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let type_names: Vec<_> = self.types.all().map(|kind| &kind.schema().type_name).collect();
        f.debug_struct("Engine")
            .field("store", &self.store)
            .field("types", &type_names)
            .finish_non_exhaustive()
    }
}
