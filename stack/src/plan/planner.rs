//! One pass over a template and its nested ones, which both checks them and predicts the changes.
//!
//! It goes through the resources in the order of the deployment, and evaluates the same expressions. Where
//! the deployment will have a handler's answer, it has a hole.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use cfn_schema::child_pointer;
use serde_json::Value;

use super::draft::Draft;
use super::inputs::Inputs;
use super::prediction::{Asked, Prediction};
use super::secret_places::PassedSecret;
use super::template_diff::Versions;
use super::tree_size::TreeSize;
use super::{problems, references};
use crate::deployment::Deployment;
use crate::error::{Error, Problem};
use crate::recursion::with_room_to_recurse;
use crate::state::{Backing, Instance, Phase, Resource, StackState, Tree};
use crate::tags::tag_faults;
use crate::template::{
    Arguments, Declaration, Evaluations, Evaluator, Exposed, Flaw, Loader, Nesting, Partial, PartialTags,
    Schedule, Scope, Template, Turn, known_arguments, no_echo_parameters,
};
use crate::types::{Backer, Types, custom};

/// Checks a deployment, and drafts its plan. `tree` has its root's id, but no stacks if the root is new.
pub(crate) fn check_deployment(types: &Types, deployment: &Deployment, tree: &Tree) -> Result<Draft, Error> {
    let mut loader = Loader::default();
    let template =
        loader.load(&deployment.template).map_err(|reason| Error::Invalid(vec![Problem::general(reason)]))?;
    let inputs = Inputs::new(template.clone(), deployment, tree.root_stack());
    let arguments = known_arguments(inputs.parameters.clone());
    let tags = PartialTags::from(&inputs.tags);

    let mut planner = Planner {
        types,
        deployment,
        tree,
        problems: tag_faults(&inputs.tags).into_iter().map(Problem::general).collect(),
        draft: Draft {
            inputs,
            loader,
            secrets: tree.secrets.clone(),
            is_up_to_date: true,
            warnings: Vec::new(),
            changes: Vec::new(),
            versions: Vec::new(),
        },
        evaluations: Evaluations::default(),
        ancestors: Vec::new(),
        mock_targets: HashSet::new(),
        size: TreeSize::default(),
    };
    planner.stack(String::new(), template, &arguments, tags, tree.root_stack());
    planner.finish()
}

struct Planner<'p> {
    types: &'p Types,
    deployment: &'p Deployment,
    tree: &'p Tree,
    draft: Draft,
    problems: Vec<Problem>,
    /// Its flaws are those of the template that is being gone through.
    evaluations: Evaluations,
    /// The templates from the root down to that one.
    ancestors: Vec<Arc<Template>>,
    /// The logical ids and paths that a mock can name.
    mock_targets: HashSet<String>,
    size: TreeSize,
}

/// One stack of the tree, while the planner is in it.
struct Level<'p> {
    /// The logical ids from the root down, each followed by `/`.
    path: String,
    scope: Scope,
    tags: PartialTags,
    existing: Option<&'p StackState>,
    /// The templates of its nested stacks, by logical id.
    nested: HashMap<String, Arc<Template>>,
}

impl<'p> Planner<'p> {
    /// Makes the checks that need the whole tree to have been seen.
    fn finish(mut self) -> Result<Draft, Error> {
        for target in self.deployment.mocks.by_target.keys() {
            if !self.mock_targets.contains(target) {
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
        Ok(self.draft)
    }

    fn evaluator(&mut self) -> Evaluator<'_> {
        self.evaluations.evaluator(&mut self.draft.secrets)
    }

    fn flaw(&mut self, pointer: &str, message: impl Into<String>) {
        self.evaluations.flaws.push(Flaw::new(pointer, message));
    }

    /// The root's name and then `path`, as users see it.
    fn stack_path(&self, path: &str) -> String {
        format!("{}/{path}", self.deployment.name).trim_end_matches('/').into()
    }

    /// Gives up on predicting a stack or a resource, because `what` it depends on is not known yet.
    fn cannot_predict(&mut self, path: &str, what: &str) {
        self.draft.is_up_to_date = false;
        self.draft
            .warnings
            .push(format!("no diff for {path}: its {what} is only known during the deployment"));
    }

    /// What stands behind a resource of the stack at `level`.
    fn backer(&self, level: &Level, id: &str) -> Option<Backer<'p>> {
        let type_name = &level.scope.template().resources[id].type_name;
        self.types.backer(type_name, self.deployment.mocks.find(&level.path, id))
    }

    /// Plans one stack, and returns its outputs as attributes.
    fn stack(
        &mut self,
        path: String,
        template: Arc<Template>,
        arguments: &Arguments,
        tags: PartialTags,
        existing: Option<&'p StackState>,
    ) -> Value {
        // The parent's flaws are put aside, since each flaw must be located in its own template.
        let parent_flaws = std::mem::take(&mut self.evaluations.flaws);
        let is_reported = self.problems.iter().any(|problem| problem.file.as_ref() == Some(&template.file));
        if !is_reported {
            self.evaluations.flaws.clone_from(&template.flaws);
        }
        self.ancestors.push(template.clone());

        let root_id = self.tree.root.as_str();
        let stack_id = if path.is_empty() { Some(root_id) } else { existing.map(|stack| stack.id.as_str()) };
        let scope = Scope::new(template.clone(), root_id, stack_id, arguments, &mut self.evaluator());
        let attributes = self.contents(Level { path, scope, tags, existing, nested: HashMap::new() });

        self.ancestors.pop();
        let flaws = std::mem::replace(&mut self.evaluations.flaws, parent_flaws);
        self.problems.extend(flaws.into_iter().map(|flaw| template.locate(flaw)));
        attributes
    }

    fn contents(&mut self, mut level: Level<'p>) -> Value {
        let template = level.scope.template().clone();
        self.draft.is_up_to_date &= self.is_deployed_as_asked(&level);
        for id in template.resources.keys() {
            self.mock_targets.insert(id.clone());
            self.mock_targets.insert(format!("{}{id}", level.path));
        }

        let deployed = level.existing.map(|stack| stack.deployed.as_ref().unwrap_or(&stack.definition));
        let before = deployed.map(|definition| &definition.template);
        let own_versions = self.draft.versions.len();
        self.draft.versions.push(Versions::new(self.stack_path(&level.path), before, Some(template.clone())));

        let schedule = level.scope.schedule(&mut self.evaluations.flaws);
        self.size.add_stack(&template, schedule.turns.len());
        for turn in &schedule.turns {
            if let Some(exposed) = self.resource(&mut level, turn) {
                level.scope.expose(&turn.id, exposed);
            }
        }
        self.check_references(&level, &schedule);
        let outputs = level.scope.outputs(&mut self.evaluator());
        if let Some(stack) = level.existing {
            let kept = schedule.turns.iter().map(|turn| &turn.id).collect();
            self.removals(&level.path, stack, &kept);
        }
        self.draft.versions[own_versions].passed_secrets = self.passed_secrets(&level);
        Exposed::attributes_of_outputs(&outputs)
    }

    /// Whether the stack exists with this very definition, and has nothing left to finish.
    fn is_deployed_as_asked(&self, level: &Level) -> bool {
        let Some(stack) = level.existing else { return false };
        let Some(tags) = level.tags.known() else { return false };
        let has_retired = stack.resources.values().any(|resource| !resource.retired.is_empty());
        stack.status.is_settled()
            && !has_retired
            && stack.definition == level.scope.definition(&tags, &self.deployment.mocks)
    }

    fn check_references(&mut self, level: &Level, schedule: &Schedule) {
        // An attribute that does not exist is a mistake even in a branch that is not taken.
        for reference in &level.scope.template().references {
            if let Some(backer) = self.backer(level, &reference.target) {
                let nested = level.nested.get(&reference.target).map(Arc::as_ref);
                self.evaluations.flaws.extend(references::missing_attribute(reference, backer, nested));
            }
        }
        for reference in &schedule.references {
            if let Some(Backer::Mock(values)) = self.backer(level, &reference.target) {
                self.evaluations.flaws.extend(references::missing_mock_value(reference, values));
            }
        }
    }

    /// The NoEcho parameters of a stack's nested stacks, in their deployed and their new templates.
    fn passed_secrets(&self, level: &Level) -> Vec<PassedSecret> {
        let mut templates: Vec<(&String, &Value)> = Vec::new();
        for (id, instance) in level.existing.into_iter().flat_map(StackState::instances) {
            if let Some(nested) = self.tree.nested(instance) {
                templates.push((id, &nested.definition.template));
            }
        }
        templates.extend(level.nested.iter().map(|(id, template)| (id, &template.value)));

        let mut passed = Vec::new();
        for (id, template) in templates {
            for name in no_echo_parameters(template) {
                passed.push(PassedSecret { nested_id: id.clone(), parameter: name.clone() });
            }
        }
        passed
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
                    let inner_path = format!("{path}{id}/");
                    let before = Some(&nested.definition.template);
                    self.draft.versions.push(Versions::new(self.stack_path(&inner_path), before, None));
                    self.removals(&inner_path, nested, &BTreeSet::new());
                }
            }
        }
    }

    /// Plans one resource, and returns what is known of it after the deployment.
    fn resource(&mut self, level: &mut Level<'p>, turn: &Turn) -> Option<Exposed> {
        let id = &turn.id;
        let template = level.scope.template().clone();
        let declared = &template.resources[id];
        let stack_path = self.stack_path(&level.path);
        let held = level.existing.and_then(|stack| stack.resources.get(id));

        let backer = self.checked_backer(level, id, declared, held)?;
        if !turn.is_certain {
            self.cannot_predict(&format!("{stack_path}/{id}"), "condition");
            return None;
        }
        let old = held.and_then(instance_to_go_on_from);
        // The number of the pass only orders deletions, so a plan can give 0.
        let placement = level.scope.placement(turn, 0, &mut self.evaluator());
        let properties = level.scope.properties(declared, &mut self.evaluator());

        let mut prediction = Prediction::new(stack_path, id, &declared.type_name, old);
        if let Some(old) = old {
            prediction.compare_policies(&old.placement, &placement);
        }
        // A nested stack adds its own changes and versions from here on.
        let first_inner_change = self.draft.changes.len();
        let first_inner_versions = self.draft.versions.len();
        let exposed = match backer {
            Backer::Mock(values) => {
                if let Some(old) = old {
                    prediction.compare("/Mock", old.properties.clone(), values.clone());
                }
                Some(Exposed::predicted_mock(values))
            }
            Backer::Handler(kind) => {
                self.draft.secrets.add_write_only(kind.schema(), &properties.with_holes_as(&Value::Null));
                Some(prediction.compare_handled(
                    kind,
                    old,
                    &Asked { properties, tags: &level.tags, placement },
                ))
            }
            Backer::Custom => {
                let namesakes = self.types.namesakes(&declared.type_name);
                for kind in &namesakes {
                    self.draft.secrets.add_write_only(kind.schema(), &properties.with_holes_as(&Value::Null));
                }
                self.evaluations.flaws.extend(custom::flaws(declared, &properties, old));
                Some(prediction.compare_custom(
                    &namesakes,
                    old,
                    &Asked { properties, tags: &level.tags, placement },
                ))
            }
            Backer::Stack => self.nested_stack(level, id, old, &properties, &mut prediction),
        };

        let differs_inside = self.draft.changes.len() > first_inner_change
            || self.draft.versions[first_inner_versions..].iter().any(Versions::differ);
        let is_ready = old.is_some_and(|old| old.phase == Phase::Ready);
        if !is_ready || differs_inside || prediction.has_details() {
            self.draft.changes.insert(first_inner_change, prediction);
        }
        exposed
    }

    /// What stands behind a resource. It is a flaw if nothing does, or something other than before.
    fn checked_backer(
        &mut self,
        level: &Level,
        id: &str,
        declared: &Declaration,
        held: Option<&Resource>,
    ) -> Option<Backer<'p>> {
        let type_name = &declared.type_name;
        let old = held.and_then(|held| held.current.as_ref().or(held.replaced.as_ref()));
        let message = match (self.backer(level, id), old) {
            // The parser has reported that the type is missing.
            (None, _) if type_name.is_empty() => return None,
            (None, _) => self.types.why_unbacked(type_name, id),
            (Some(_), Some(old)) if old.type_name != *type_name => format!(
                "Update of resource type is not permitted. The new template modifies \
                 resource type of the following resources: [{id}]"
            ),
            (Some(backer), Some(old)) if old.backing != backer.backing() => {
                let advice = if old.backing == Backing::Mock { "repeat" } else { "leave out" };
                format!(
                    "{id} cannot change between a mock and a real resource; {advice} its --mock, or give it \
                     another logical id"
                )
            }
            (Some(backer), _) => return Some(backer),
        };
        self.flaw(&child_pointer(&declared.pointer, "Type"), message);
        None
    }

    fn nested_stack(
        &mut self,
        level: &mut Level<'p>,
        id: &str,
        old: Option<&Instance>,
        properties: &Partial,
        prediction: &mut Prediction,
    ) -> Option<Exposed> {
        let declared = &level.scope.template().resources[id];
        let url_pointer = format!("{}/Properties/TemplateURL", declared.pointer);
        let nesting = Nesting::read(declared, properties, level.tags.clone(), &mut self.evaluations.flaws);
        let path = format!("{}{id}/", level.path);
        if self.size.excess().is_some() {
            return None;
        }
        let Some(url) = nesting.url else {
            self.cannot_predict(&self.stack_path(&path), "TemplateURL");
            return None;
        };
        let template = match self.draft.loader.load_nested(&self.ancestors, &url) {
            Ok(template) => template,
            Err(reason) => {
                self.flaw(&url_pointer, reason);
                return None;
            }
        };
        level.nested.insert(id.into(), template.clone());

        let existing = old.and_then(|old| self.tree.nested(old));
        if let Some(stack) = existing {
            prediction.compare_arguments(&stack.definition, &nesting.arguments);
        }
        let attributes =
            with_room_to_recurse(|| self.stack(path, template, &nesting.arguments, nesting.tags, existing));

        // A tree that is too large is reported once, in the root's template.
        let is_in_root = self.ancestors.len() == 1;
        if is_in_root && let Some(excess) = self.size.excess() {
            self.flaw(&url_pointer, excess);
        }
        Some(Exposed::predicted(existing.map(|stack| stack.id.clone()), attributes))
    }
}

/// The instance that a deployment will change. A half-made resource is made anew, but a half-made nested
/// stack is carried on with.
fn instance_to_go_on_from(held: &Resource) -> Option<&Instance> {
    let mut candidates = held.current.iter().chain(&held.replaced);
    candidates.find(|instance| instance.is_usable() || instance.backing == Backing::Stack)
}
