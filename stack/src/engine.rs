//! The commands that need handlers.

use std::collections::BTreeMap;
use std::fmt;

use cfn_local::{ResourceType, Settings};

use crate::plan::{Draft, Planner, missing_handlers};
use crate::run::Run;
use crate::secrets::Secrets;
use crate::state::{Journal, StackState, Tree, home_of, name_of};
use crate::{Deployment, Drift, Error, Plan, Problem, Stack, StackEvent, Status, Store};

/// Something to show while a command runs. Secrets are masked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// What an update is about to do.
    Plan(&'a Plan),
    /// The stack is already as the deployment asks, so nothing is done.
    UpToDate,
    /// An event of the stack or of a nested one.
    Event(&'a StackEvent),
    /// What a handler logged during a call that failed.
    Log(&'a str),
    /// Something that did not stop the command.
    Warning(&'a str),
}

/// Plays CloudFormation for some resource types.
///
/// Each future may be dropped at any point, like a killed process: the next deployment or deletion
/// of that stack goes on from there. They need a tokio runtime with timers.
pub struct Engine {
    pub(crate) store: Store,
    pub(crate) types: BTreeMap<String, ResourceType>,
    pub(crate) settings: Settings,
    observer: Box<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl Engine {
    /// The region and account of `settings` apply to new stacks; an existing one keeps its own.
    pub fn new(store: Store, types: impl IntoIterator<Item = ResourceType>, settings: Settings) -> Self {
        let types = types.into_iter().map(|kind| (kind.schema().type_name.clone(), kind)).collect();
        Self { store, types, settings, observer: Box::new(|_| {}) }
    }

    /// Sets the function that sees progress as it happens.
    #[must_use]
    pub fn on_progress(mut self, observer: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// Checks a deployment and says what it would do. It writes nothing, and calls no handler but
    /// READ, for imports.
    pub async fn plan(&self, deployment: &Deployment) -> Result<Plan, Error> {
        let (mut run, mut draft) = self.check(deployment)?;
        refuse_dead_end(&run.journal.tree)?;
        if deployment.import_existing {
            run.predict_imports(&mut draft).await?;
        }
        Ok(draft.publish(self, &deployment.name))
    }

    /// Creates or updates a stack, after finishing any rollback, clean-up or deletion left undone.
    pub async fn deploy(&self, deployment: &Deployment) -> Result<Stack, Error> {
        // The name is about to become that of a file.
        if deployment.name_problem().is_some() {
            self.check(deployment)?;
        }
        let _lock = self.store.lock(&deployment.name)?;
        let (mut run, mut draft) = self.check(deployment)?;
        refuse_dead_end(&run.journal.tree)?;
        if run.resume().await? {
            (run, draft) = self.check(deployment)?;
        }
        if deployment.import_existing {
            run.predict_imports(&mut draft).await?;
        }
        if draft.is_up_to_date {
            self.notify(Progress::UpToDate);
        } else {
            if !run.journal.tree.stacks.is_empty() {
                self.notify(Progress::Plan(&draft.publish(self, &deployment.name)));
            }
            run.deploy(deployment, draft).await?;
        }
        let tree = &run.journal.tree;
        Ok(Stack::new(tree, &tree.stacks[&tree.root]))
    }

    /// Deletes a stack in any status. The resources with a logical id in `retain` are left in being,
    /// also by whichever command finishes this deletion. `Nested/Id` names one in a nested stack.
    pub async fn delete(&self, name_or_id: &str, retain: &[&str]) -> Result<Stack, Error> {
        let (_lock, journal, id) = self.open_locked(name_or_id)?;
        let (tree, stack) = (&journal.tree, &journal.tree.stacks[&id]);
        if stack.status == Status::DeleteComplete {
            return Ok(Stack::new(tree, stack));
        }
        if tree
            .instances()
            .any(|(_, _, instance)| tree.nested(instance).is_some_and(|nested| nested.id == id))
        {
            return Err(nested_conflict(tree, stack));
        }
        let mut problems = Vec::new();
        let mut retained = Vec::new();
        for path in retain {
            match tree.locate(stack, path) {
                Some(resource) => retained.push(resource),
                None => problems
                    .push(Problem::general(format!("Resource {path} does not exist for stack {name_or_id}"))),
            }
        }
        let mut pending = vec![stack];
        let mut doomed = Vec::new();
        while let Some(stack) = pending.pop() {
            for (logical_id, instance) in stack.instances() {
                if !instance.is_retained() && !retained.contains(&(stack.id.clone(), logical_id.clone())) {
                    doomed.push((logical_id, instance));
                    pending.extend(tree.nested(instance));
                }
            }
        }
        problems.extend(missing_handlers(self, doomed.into_iter()));
        if !problems.is_empty() {
            return Err(Error::Invalid(problems));
        }
        let mut run = Run::new(self, journal);
        run.delete(&id, &retained).await?;
        Ok(Stack::new(&run.journal.tree, &run.journal.tree.stacks[&id]))
    }

    /// Compares each resource of a stack, and of those nested in it, with what READ returns.
    pub async fn drift(&self, name_or_id: &str) -> Result<Vec<Drift>, Error> {
        let (_lock, journal, id) = self.open_locked(name_or_id)?;
        crate::drift::detect(self, &Run::new(self, journal), &id).await
    }

    fn open_locked(&self, name_or_id: &str) -> Result<(std::fs::File, Journal, String), Error> {
        let (unlocked, id) = self.store.open(name_or_id)?;
        let lock = self.store.lock(name_of(&unlocked.tree.root))?;
        let (journal, id) = self.store.open(&id)?;
        Ok((lock, journal, id))
    }

    /// All checks that need no handler.
    fn check(&self, deployment: &Deployment) -> Result<(Run<'_>, Draft), Error> {
        let bad_name = deployment.name_problem();
        let found = if bad_name.is_some() { None } else { self.store.find(&deployment.name)? };
        let journal = match found {
            Some((journal, id)) if id == journal.tree.root => journal,
            Some((journal, id)) => return Err(nested_conflict(&journal.tree, &journal.tree.stacks[&id])),
            None => self.store.start(self.settings.new_stack_id(&deployment.name)),
        };
        let (usual, Settings { region, account_id, .. }) = (Settings::default(), &self.settings);
        let home = home_of(&journal.tree.root);
        if (*region != home.0 && *region != usual.region)
            || (*account_id != home.1 && *account_id != usual.account_id)
        {
            return Err(Error::Conflict(format!(
                "Stack:{} can not move to another region or account",
                journal.tree.root
            )));
        }
        let mut draft = match (Planner::check(self, deployment, &journal.tree), bad_name) {
            (Ok(draft), None) => draft,
            (Err(Error::Invalid(problems)), bad_name) => {
                return Err(Error::Invalid(bad_name.into_iter().chain(problems).collect()));
            }
            (Ok(_), Some(problem)) => return Err(Error::Invalid(vec![problem])),
            (Err(error), _) => return Err(error),
        };
        let mut run = Run::new(self, journal);
        draft.evaluator.secrets.add_for_now(run.evaluator.secrets.masker());
        run.evaluator.secrets = draft.evaluator.secrets.clone();
        Ok((run, draft))
    }

    pub(crate) fn notify(&self, progress: Progress<'_>) {
        (self.observer)(progress);
    }

    pub(crate) fn warn(&self, secrets: &Secrets, message: &str) {
        self.notify(Progress::Warning(&secrets.mask_no_echo(message)));
    }
}

fn refuse_dead_end(tree: &Tree) -> Result<(), Error> {
    match tree.stacks.get(&tree.root).map(|stack| stack.status) {
        Some(status @ (Status::RollbackComplete | Status::DeleteFailed)) => Err(Error::Conflict(format!(
            "Stack:{} is in {status} state and can not be updated. Delete it first.",
            tree.root
        ))),
        _ => Ok(()),
    }
}

fn nested_conflict(tree: &Tree, stack: &StackState) -> Error {
    Error::Conflict(format!(
        "Stack:{} is nested; change it through its root stack, {}",
        stack.id,
        name_of(&tree.root)
    ))
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("store", &self.store)
            .field("types", &self.types.keys())
            .finish_non_exhaustive()
    }
}
