//! One pass over a template: each resource in dependency order, and then the outputs.
//!
//! After a failure a pass starts on no further resource. It deletes nothing that the template has merely dropped,
//! since a rollback may still need that. The commit and the clean-up see to it afterwards.
//!
//! Each resource has its `turn`. For a nested stack the pass goes on in `nested`, which comes back here for that
//! stack's template.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use super::baton::lock;
use super::commit::Converged;
use super::evaluation::Notes;
use super::failure::{Failure, StepResult};
use super::hooks;
use super::jobs::{Job, run_jobs};
use super::parts::Run;
use crate::error::Error;
use crate::exports::Importers;
use crate::hooks::{Before, Question};
use crate::mocks::Mocks;
use crate::recursion::{Recursive, recursive};
use crate::site::Place;
use crate::state::{Entry, Uses};
use crate::status::Status;
use crate::tags::Tags;
use crate::template::{Arguments, Evaluations, Loader, Outputs, Outside, Scope, Template, Turn};
use crate::types::{Backer, Backers};

const CANCELLED: &str = "Cancelled, since a resource of another stack has failed.";

/// What a stack is to become.
pub(super) struct Target {
    pub place: Place,
    pub template: Arc<Template>,
    /// The templates of the stacks that it is nested in, from the root down.
    pub ancestors: Vec<Arc<Template>>,
    pub arguments: Arguments,
    pub tags: Tags,
}

/// One pass over a root's template and its nested ones. A rollback is a pass of its own.
pub(super) struct Pass<'p> {
    mocks: &'p Mocks,
    pub may_import: bool,
    pub loader: Mutex<&'p mut Loader>,
    pub evaluations: Mutex<Evaluations>,
    converged: Mutex<Converged>,
    /// What has gone wrong first, in any of its stacks.
    first_cause: OnceLock<String>,
}

/// One stack, while a pass is in it.
pub(super) struct Level<'l> {
    pub target: &'l Target,
    /// The target's, with its loops expanded.
    pub template: Arc<Template>,
    pub scope: Mutex<Scope>,
    pub backers: Backers<'l>,
    /// As in [`Placement::pass`](crate::state::Placement::pass).
    pub pass_number: usize,
    /// The logical ids that `Fn::GetAtt` asks about.
    pub ids_with_attributes: HashSet<String>,
    /// What its resources are to hooks before this pass. `None` if no hook is to be asked.
    pub before: Option<Before>,
    /// In the order in which they happened.
    failures: Mutex<Vec<FailedTurn>>,
}

pub(super) struct FailedTurn {
    pub id: String,
    /// What could not be done, such as "create".
    pub verb: &'static str,
    pub cause: String,
}

impl<'p> Pass<'p> {
    pub fn new(loader: &'p mut Loader, mocks: &'p Mocks, outside: Outside, may_import: bool) -> Self {
        Self {
            mocks,
            may_import,
            loader: Mutex::new(loader),
            evaluations: Mutex::new(Evaluations::new(outside)),
            converged: Mutex::default(),
            first_cause: OnceLock::new(),
        }
    }

    /// Makes the pass. The root gets the status `begun`, and keeps it whatever comes of the pass.
    pub async fn converge_root(
        self,
        run: &mut Run<'_>,
        target: Target,
        begun: Status,
        reason: &str,
    ) -> StepResult<Converged> {
        self.converge_stack(run, target, begun, Some(reason)).await?;
        Ok(std::mem::take(&mut lock(&self.converged)))
    }

    /// Brings the root or a nested stack in line with its template.
    pub fn converge_stack<'r>(
        &'r self,
        run: &'r mut Run,
        target: Target,
        begun: Status,
        reason: Option<&'r str>,
    ) -> Recursive<'r, StepResult<()>> {
        recursive(async move {
            let before = hooks::before(run, &target.place)?;
            let (level, turns, notes) = self.enter(run, &target, before);
            let stack = &target.place.stack;
            let definition = lock(&level.scope).definition(&target.tags, self.mocks, Uses::default());
            run.recorder.define(stack, definition);
            run.recorder.set_status(stack, begun, reason)?;
            self.check_and_record(run, &level, notes).await?;
            if level.before.is_some() {
                let previous = run.recorder.stack(stack).deployed.as_ref().map(|deployed| &deployed.template);
                let question = Question::of_deployment(stack, &target.template.text, previous);
                hooks::ask(run, None, &question, begun).await?;
            }

            self.save_retaining_policies(run, &level, &turns)?;
            self.take_turns(run, &level, &turns).await?;
            self.set_outputs(run, &level).await?;
            let ids: BTreeSet<String> = turns.into_iter().map(|turn| turn.id).collect();
            lock(&self.converged).insert(stack.clone(), ids);
            Ok(())
        })
    }

    /// Binds a stack's template, and finds the order of its resources. Nothing is staged yet.
    fn enter<'l, 'e: 'l>(
        &'l self,
        run: &mut Run<'e>,
        target: &'l Target,
        before: Option<Before>,
    ) -> (Level<'l>, Vec<Turn>, Notes) {
        let Place { stack, path, .. } = &target.place;
        let root_id = run.recorder.tree().root.clone();
        let types = run.caller.types;
        let ((scope, backers), mut notes) = self.evaluate(run, |evaluator| {
            let scope =
                Scope::new(target.template.clone(), &root_id, Some(stack), &target.arguments, evaluator);
            // A rollback's template has been deployed. A stricter check of a later release must not block it.
            if !target.place.is_rollback() {
                scope.check_rules(evaluator);
            }
            let backers = Backers::choose(types, self.mocks, path, &scope, evaluator);
            (scope, backers)
        });
        let template = scope.template().clone();
        if !target.place.is_rollback() {
            notes.flaws.extend(template.flaws.iter().cloned());
        }

        // Hooks are shown a mock's properties too, so the attributes in those must be read.
        let schedule = scope.schedule(|id| backers.is_mocked(id) && before.is_none(), &mut notes.flaws);
        let get_atts = schedule.references.into_iter().filter(|reference| reference.attribute.is_some());
        let level = Level {
            target,
            template,
            scope: Mutex::new(scope),
            backers,
            // Every pass adds an event, so their count only grows. This pass is about to add its own.
            pass_number: run.recorder.stack(stack).events.len() + 1,
            ids_with_attributes: get_atts.map(|reference| reference.target).collect(),
            before,
            failures: Mutex::default(),
        };
        (level, schedule.turns, notes)
    }

    /// Saves each new `DeletionPolicy` that retains, before any call. If the deployment is then killed and
    /// the stack deleted, those resources stay. A rollback puts the earlier policies back.
    fn save_retaining_policies(&self, run: &mut Run, level: &Level, turns: &[Turn]) -> Result<(), Error> {
        let stack = &level.target.place.stack;
        for turn in turns {
            let current = run.recorder.stack(stack).current(&turn.id);
            if !current.is_some_and(|current| current.placement.deletion_policy.deletes()) {
                continue;
            }
            // A flaw in a policy is found again, and reported, in this resource's turn.
            let (placement, _) = self
                .evaluate(run, |evaluator| lock(&level.scope).placement(turn, level.pass_number, evaluator));
            if !placement.deletion_policy.deletes() {
                run.recorder.edit(stack, &turn.id, |resource| {
                    if let Some(current) = &mut resource.current {
                        current.placement.deletion_policy = placement.deletion_policy;
                    }
                });
            }
        }
        run.recorder.save()
    }

    async fn take_turns(&self, run: &mut Run<'_>, level: &Level<'_>, turns: &[Turn]) -> StepResult<()> {
        let index_of: HashMap<&String, usize> = turns.iter().map(|turn| &turn.id).zip(0..).collect();
        let job_of = |turn: &Turn| Job {
            needs: turn.depends_on.iter().map(|id| index_of[id]).collect(),
            is_stack: matches!(level.backers.get(&turn.id), Some(Backer::Stack)),
        };
        let jobs: Vec<Job> = turns.iter().map(job_of).collect();
        run_jobs(run, &jobs, |run, index| self.work_on(run, level, &turns[index])).await?;

        let failures = lock(&level.failures);
        let Some(first) = failures.first() else {
            return match self.first_cause.get() {
                Some(cause) => Err(Failure { reason: CANCELLED.into(), cause: Some(cause.clone()) }.into()),
                None => Ok(()),
            };
        };
        let sentence = |verb: &str| {
            let ids: Vec<&str> =
                failures.iter().filter(|one| one.verb == verb).map(|one| one.id.as_str()).collect();
            format!("The following resource(s) failed to {verb}: [{}].", ids.join(", "))
        };
        let verbs: BTreeSet<&str> = failures.iter().map(|failure| failure.verb).collect();
        let reason = verbs.into_iter().map(sentence).collect::<Vec<_>>().join(" ");
        Err(Failure { reason, cause: Some(first.cause.clone()) }.into())
    }

    /// Takes a turn, unless the pass has failed. The turns that are under way by then still finish.
    async fn work_on(&self, mut run: Run<'_>, level: &Level<'_>, turn: &Turn) -> Result<(), Error> {
        if self.first_cause.get().is_some() {
            return Ok(());
        }
        match self.take_turn(&mut run, level, turn).await? {
            Ok(exposed) => lock(&level.scope).expose(&turn.id, exposed),
            Err(failure) => {
                self.first_cause.get_or_init(|| failure.cause.clone());
                lock(&level.failures).push(failure);
            }
        }
        Ok(())
    }

    async fn set_outputs(&self, run: &mut Run<'_>, level: &Level<'_>) -> StepResult<()> {
        let stack = &level.target.place.stack;
        let (Outputs { known, offers }, notes) =
            self.evaluate(run, |evaluator| lock(&level.scope).outputs(evaluator));
        self.check_and_record(run, level, notes).await?;
        let earlier = &run.recorder.stack(stack).outputs;
        if *earlier == known {
            return Ok(());
        }

        let has_exports = earlier.iter().chain(&known).any(|output| output.export.is_some());
        let entry = Entry::Outputs { stack: stack.clone(), outputs: known };
        if !has_exports {
            run.recorder.stage(entry);
            return Ok(());
        }
        let _lock = run.claims.lock().await?;
        if !level.target.place.is_rollback() {
            let flaws = run.exports()?.flaws(stack, &offers, Importers::All);
            level.check(run, flaws)?;
        }
        lock(&self.evaluations).outside.local.set(stack, &offers);
        run.recorder.stage(entry);
        Ok(run.recorder.save()?)
    }
}
