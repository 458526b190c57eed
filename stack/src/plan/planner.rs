//! One pass over a template and its nested ones, which both checks them and predicts the changes.
//!
//! It goes through the resources in the order of the deployment, and evaluates the same expressions. Where
//! the deployment will have a handler's answer, it has a hole. Each resource is planned in `resource`, and a
//! nested stack in `nested`, which comes back here for that stack's template.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::draft::Draft;
use super::hooks::Watch;
use super::inputs::Inputs;
use super::prediction::Prediction;
use super::template_diff::Versions;
use super::tree_size::TreeSize;
use super::{problems, references};
use crate::deployment::Deployment;
use crate::error::{Error, Problem};
use crate::exports::Importers;
use crate::mocks::Mocks;
use crate::state::{StackState, Tree, Uses};
use crate::tags::tag_faults;
use crate::template::{
    Arguments, Evaluations, Evaluator, Exposed, Flaw, Loader, Outside, PartialTags, Reference, Schedule,
    Scope, Template, known_arguments,
};
use crate::types::{Backer, Backers, Types};

/// Checks a deployment, and drafts its plan. `tree` has its root's id, but no stacks if the root is new.
///
/// `outside` has what the engine knows, and gains what the deployment gives and the stack remembers.
pub(crate) fn check_deployment(
    types: &Types,
    deployment: &Deployment,
    tree: &Tree,
    mut outside: Outside,
) -> Result<Draft, Error> {
    let mut loader = Loader::default();
    let template =
        loader.load(&deployment.template).map_err(|reason| Error::Invalid(vec![Problem::general(reason)]))?;
    let inputs = Inputs::new(template.clone(), deployment, tree);
    let arguments = known_arguments(inputs.parameters.clone());
    let tags = PartialTags::from(&inputs.tags);
    let mocks = inputs.mocks.clone();
    outside.given_exports.clone_from(&deployment.exports);
    outside.remembered.clone_from(&inputs.remembered);
    outside.may_invent = mocks.others;

    let mut planner = Planner {
        types,
        deployment,
        mocks: &mocks,
        tree,
        problems: tag_faults(&inputs.tags).into_iter().map(Problem::general).collect(),
        evaluations: Evaluations::new(outside.clone()),
        draft: Draft {
            inputs,
            loader,
            secrets: tree.secrets.clone(),
            is_up_to_date: true,
            outside,
            findings: Vec::new(),
            inventions: Vec::new(),
            warnings: Vec::new(),
            planned_uses: Uses::default(),
            has_call: false,
            changes: Vec::new(),
            outlooks: Vec::new(),
            hidden_from_hooks: Vec::new(),
            versions: Vec::new(),
        },
        ancestors: Vec::new(),
        mock_targets: HashSet::new(),
        has_seen_all_ids: true,
        size: TreeSize::default(),
    };
    planner.stack(String::new(), template, &arguments, tags, tree.root_stack());
    planner.finish()
}

pub(super) struct Planner<'p> {
    pub types: &'p Types,
    deployment: &'p Deployment,
    mocks: &'p Mocks,
    pub tree: &'p Tree,
    pub draft: Draft,
    problems: Vec<Problem>,
    /// Its flaws, and what it has used, are those of the template that is being gone through.
    pub evaluations: Evaluations,
    /// The templates from the root down to that one.
    pub ancestors: Vec<Arc<Template>>,
    /// The logical ids and paths that a mock can name.
    mock_targets: HashSet<String>,
    /// False if some template's loops could not be expanded.
    has_seen_all_ids: bool,
    pub size: TreeSize,
}

/// One stack of the tree, while the planner is in it.
pub(super) struct Level<'p> {
    /// The logical ids from the root down, each followed by `/`.
    pub path: String,
    pub scope: Scope,
    pub backers: Backers<'p>,
    pub tags: PartialTags,
    pub existing: Option<&'p StackState>,
    /// The templates of its nested stacks, by logical id.
    pub nested: HashMap<String, Arc<Template>>,
    /// `None` if there are no hooks.
    pub watch: Option<Watch>,
}

/// What a parent sees of a stack that has been planned.
pub(super) struct Planned {
    /// With its loops expanded.
    pub template: Arc<Template>,
    /// Its outputs.
    pub attributes: Value,
}

impl<'p> Planner<'p> {
    /// Makes the checks that need the whole tree to have been seen.
    fn finish(mut self) -> Result<Draft, Error> {
        for target in self.deployment.mocks.by_target.keys() {
            if self.has_seen_all_ids && !self.mock_targets.contains(target) {
                let message = format!("the mock {target} names no resource in the template");
                self.problems.push(Problem::general(message));
            }
        }
        self.problems.extend(self.types.misnamed_functions());
        let deletable = self.tree.instances().filter(|(_, _, instance)| !instance.is_retained());
        self.problems.extend(self.types.missing_handlers(deletable.map(|(_, id, instance)| (id, instance))));

        if !self.problems.is_empty() {
            return Err(Error::Invalid(problems::tidy(self.problems, &self.draft.secrets)));
        }
        self.draft.is_up_to_date &= self.draft.changes.is_empty();
        self.draft.inventions = self.evaluations.outside.inventor.inventions.into_values().collect();
        Ok(self.draft)
    }

    pub fn evaluator(&mut self) -> Evaluator<'_> {
        self.evaluations.evaluator(&mut self.draft.secrets)
    }

    pub fn flaw(&mut self, pointer: &str, message: impl Into<String>) {
        self.evaluations.flaws.push(Flaw::new(pointer, message));
    }

    /// The root's name and then `path`, as users see it.
    pub fn stack_path(&self, path: &str) -> String {
        format!("{}/{path}", self.deployment.name).trim_end_matches('/').into()
    }

    /// Gives up on predicting a stack or a resource, because `what` it depends on is not known yet.
    pub fn cannot_predict(&mut self, path: &str, what: &str) {
        self.draft.is_up_to_date = false;
        self.draft
            .warnings
            .push(format!("no diff for {path}: its {what} is only known during the deployment"));
    }

    /// Plans one stack. `None` if not even the names in its template are known yet.
    pub fn stack(
        &mut self,
        path: String,
        written: Arc<Template>,
        arguments: &Arguments,
        tags: PartialTags,
        existing: Option<&'p StackState>,
    ) -> Option<Planned> {
        // The parent's are put aside, since each flaw and each use belongs to its own template.
        let parent_flaws = std::mem::take(&mut self.evaluations.flaws);
        let parent_uses = std::mem::take(&mut self.evaluations.outside.used);
        self.ancestors.push(written.clone());

        let watch = self.begin_watch(&path, &written, existing);
        let root_id = self.tree.root.as_str();
        let stack_id = if path.is_empty() { Some(root_id) } else { existing.map(|stack| stack.id.as_str()) };
        let scope = Scope::new(written, root_id, stack_id, arguments, &mut self.evaluator());
        let template = scope.template().clone();
        let backers = Backers::choose(self.types, self.mocks, &path, &scope, &mut self.evaluator());
        let mut level = Level { path, scope, backers, tags, existing, nested: HashMap::new(), watch };
        let attributes = if level.scope.has_its_names {
            Some(self.contents(&mut level))
        } else {
            self.cannot_predict(&self.stack_path(&level.path), "Fn::ForEach or Fn::GetAtt");
            self.evaluations.outside.local.has_unnamed = true;
            self.has_seen_all_ids = false;
            None
        };

        self.ancestors.pop();
        let used = std::mem::replace(&mut self.evaluations.outside.used, parent_uses);
        self.draft.planned_uses.add(Uses { imports: BTreeSet::new(), ..used });
        let flaws = std::mem::replace(&mut self.evaluations.flaws, parent_flaws);
        self.report(&level, flaws);
        Some(Planned { template, attributes: attributes? })
    }

    /// Sorts the flaws in a stack's form, and those that its evaluation has found, into problems and findings.
    fn report(&mut self, level: &Level, found: Vec<Flaw>) {
        let template = level.scope.template();
        // A file that is nested many times has the same flaws of form each time.
        let is_in_file = |problem: &Problem| problem.file.as_ref() == Some(&template.file);
        let has_problems = self.problems.iter().any(is_in_file);
        let has_findings = self.draft.findings.iter().any(is_in_file);
        let is_new = |flaw: &&Flaw| if flaw.is_warning { !has_findings } else { !has_problems };
        let of_form = template.flaws.iter().filter(|_| level.scope.has_its_names).filter(is_new);

        for flaw in of_form.cloned().chain(found).filter(|flaw| !level.backers.excuse(flaw)) {
            let list = if flaw.is_warning { &mut self.draft.findings } else { &mut self.problems };
            list.push(template.locate(flaw));
        }
    }

    /// Returns the stack's outputs as attributes.
    fn contents(&mut self, level: &mut Level<'p>) -> Value {
        let template = level.scope.template().clone();
        level.scope.check_rules(&mut self.evaluator());
        self.watch_conditions(level);
        for id in template.resources.keys() {
            self.mock_targets.insert(id.clone());
            self.mock_targets.insert(format!("{}{id}", level.path));
        }

        let deployed = level.existing.map(|stack| stack.deployed.as_ref().unwrap_or(&stack.definition));
        let before = deployed.map(|definition| &definition.template);
        let own_versions = self.draft.versions.len();
        self.draft.versions.push(Versions::new(self.stack_path(&level.path), before, Some(template.clone())));

        let schedule = level.scope.schedule(|id| level.backers.is_mocked(id), &mut self.evaluations.flaws);
        self.size.add_stack(&template, schedule.turns.len());
        for turn in &schedule.turns {
            self.watch_resource(level, &turn.id);
            if let Some(exposed) = self.resource(level, turn) {
                level.scope.expose(&turn.id, exposed);
            }
        }
        self.check_references(level, &schedule);
        let attributes = self.outputs(level);
        if let Some(stack) = level.existing {
            let kept = schedule.turns.iter().map(|turn| &turn.id).collect();
            self.removals(&level.path, stack, &kept);
            self.watch_removals(level, stack, &kept);
        }
        self.draft.versions[own_versions].passed_secrets = self.passed_secrets(level);
        self.draft.is_up_to_date &= self.is_deployed_as_asked(level);
        attributes
    }

    /// Checks a stack's exports, and returns its outputs as attributes.
    fn outputs(&mut self, level: &Level) -> Value {
        let outputs = level.scope.outputs(&mut self.evaluator());
        let stack =
            level.existing.map_or(self.stack_path(&level.path).replace('/', "-"), |stack| stack.id.clone());
        let exports = &mut self.evaluations.outside.local;
        self.evaluations.flaws.extend(exports.flaws(&stack, &outputs.offers, Importers::Foreign));
        exports.set(&stack, &outputs.offers);
        Exposed::attributes_of_outputs(&outputs.known)
    }

    /// Whether the stack exists with this very definition, and has nothing left to finish.
    fn is_deployed_as_asked(&self, level: &Level) -> bool {
        let Some(stack) = level.existing else { return false };
        let Some(tags) = level.tags.known() else { return false };
        let has_retired = stack.resources.values().any(|resource| !resource.retired.is_empty());
        let uses = self.evaluations.outside.used.clone();
        stack.status.is_settled()
            && !has_retired
            && stack.definition == level.scope.definition(&tags, self.mocks, uses)
    }

    fn check_references(&mut self, level: &Level, schedule: &Schedule) {
        let template = level.scope.template();
        let missing_attribute = |reference: &Reference| {
            let nested = level.nested.get(&reference.target).map(Arc::as_ref);
            references::missing_attribute(reference, level.backers.get(&reference.target)?, nested)
        };
        // An attribute that does not exist is a mistake even in a branch that is not taken.
        let flaws = &mut self.evaluations.flaws;
        flaws.extend(template.references.iter().filter_map(missing_attribute));
        flaws.extend(
            template.metadata_references.iter().filter_map(missing_attribute).map(Flaw::into_warning),
        );
        for reference in &schedule.references {
            if let Some(Backer::Mock { values, may_invent: false }) = level.backers.get(&reference.target) {
                flaws.extend(references::missing_mock_value(reference, values));
            }
        }
    }

    /// Predicts the removal of all that is retired, and of each resource whose logical id is not `kept`.
    fn removals(&mut self, path: &str, stack: &StackState, kept: &BTreeSet<&String>) {
        for (id, resource) in &stack.resources {
            let dropped = if kept.contains(id) { None } else { resource.current.as_ref() };
            for instance in dropped.into_iter().chain(&resource.retired) {
                self.draft.changes.push(Prediction::removal(self.stack_path(path), id, instance));
                if let Some(nested) = self.tree.nested(instance)
                    && !instance.is_retained()
                {
                    let obstacles = self.evaluations.outside.local.obstacles_to_deleting(&nested.id);
                    self.problems.extend(obstacles.into_iter().map(Problem::general));
                    let inner_path = format!("{path}{id}/");
                    let before = Some(&nested.definition.template);
                    self.draft.versions.push(Versions::new(self.stack_path(&inner_path), before, None));
                    self.removals(&inner_path, nested, &BTreeSet::new());
                }
            }
        }
    }
}
