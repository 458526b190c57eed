//! One pass over a template and its nested ones, which both checks them and predicts the changes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use cfn_local::ResourceType;
use cfn_schema::child_pointer;
use serde_json::{Value, json};

use super::draft::{Draft, Predicted};
use super::template_diff::Versions;
use super::tree_size::TreeSize;
use super::{Change, ChangeAction, Replacement};
use crate::deployment::tag_faults;
use crate::mocks::REFERENCE;
use crate::state::{Backing, Definition, Instance, Phase, Placement, Policy, StackState, Tags, Tree};
use crate::template::{
    Evaluator, Exposed, Flaw, Reference, Scope, Step, Template, UNKNOWN, is_unknown, no_echo_parameters,
    output_attributes, with_room_to_recurse,
};
use crate::types::{self, Need, STACK_TYPE};
use crate::{Deployment, Engine, Error, Problem, Status};

const MAX_PROBLEMS: usize = 200;

/// A problem for each type that these resources need a handler for in order to be deleted.
pub(crate) fn missing_handlers<'i>(
    engine: &Engine,
    instances: impl Iterator<Item = (&'i String, &'i Instance)>,
) -> Vec<Problem> {
    let mut missing = BTreeMap::new();
    for (id, instance) in instances {
        if instance.backing == Backing::Handler && !engine.types.contains_key(&instance.type_name) {
            missing.entry(&instance.type_name).or_insert(id);
        }
    }
    let problem = |(name, id)| {
        Problem::general(format!(
            "the stack's resource {id} has the type {name}, for which \
             there is no handler; add one with --type"
        ))
    };
    missing.into_iter().map(problem).collect()
}

/// One stack of the tree, as the planner meets it.
struct Level<'p> {
    /// The logical ids from the root down, each followed by `/`.
    path: String,
    scope: Scope,
    tags: Tags,
    existing: Option<&'p StackState>,
    nested: HashMap<String, Arc<Template>>,
    /// The index of its entry in the draft's versions.
    versions: usize,
}

pub(crate) struct Planner<'p> {
    engine: &'p Engine,
    deployment: &'p Deployment,
    tree: &'p Tree,
    draft: Draft,
    problems: Vec<Problem>,
    ancestors: Vec<Arc<Template>>,
    /// The logical ids and paths that a mock can name.
    known_targets: HashSet<String>,
    size: TreeSize,
}

impl<'p> Planner<'p> {
    /// `tree` has its root's id, but no stacks if the root is new.
    pub fn check(engine: &'p Engine, deployment: &'p Deployment, tree: &'p Tree) -> Result<Draft, Error> {
        let existing = tree.stacks.get(&tree.root);
        let earlier = existing.map(|stack| match (stack.status, &stack.deployed) {
            (Status::UpdateRollbackInProgress | Status::UpdateRollbackFailed, Some(deployed)) => deployed,
            _ => &stack.definition,
        });
        let mut draft = Draft {
            evaluator: Evaluator::new(tree.secrets.clone()),
            is_up_to_date: true,
            ..Draft::default()
        };
        draft.template = draft
            .loader
            .load(&deployment.template)
            .map_err(|reason| Error::Invalid(vec![Problem::general(reason)]))?;
        draft.tags =
            deployment.tags.clone().or(earlier.map(|earlier| earlier.tags.clone())).unwrap_or_default();
        if let Some(Definition { parameters, given, .. }) = earlier {
            draft.parameters.clone_from(parameters);
            let declared = &draft.template.value["Parameters"];
            draft.parameters.retain(|name, _| given.contains(name) && declared.get(name).is_some());
        }
        draft.parameters.extend(deployment.parameters.clone());

        let (template, parameters, tags) =
            (draft.template.clone(), draft.parameters.clone(), draft.tags.clone());
        let problems = tag_faults(&tags).into_iter().map(Problem::general).collect();
        let mut planner = Self {
            engine,
            deployment,
            tree,
            draft,
            problems,
            ancestors: Vec::new(),
            known_targets: HashSet::new(),
            size: TreeSize::default(),
        };
        planner.stack(String::new(), template, &parameters, tags, existing);
        planner.finish()
    }

    fn finish(mut self) -> Result<Draft, Error> {
        for target in self.deployment.mocks.targets().filter(|target| !self.known_targets.contains(*target)) {
            let message = format!("the mock {target} names no resource in the template");
            self.problems.push(Problem::general(message));
        }
        let held = self.tree.instances().filter(|(_, _, instance)| !instance.is_retained());
        self.problems.extend(missing_handlers(self.engine, held.map(|(_, id, instance)| (id, instance))));
        if self.problems.is_empty() {
            self.draft.is_up_to_date &= self.draft.changes.is_empty();
            return Ok(self.draft);
        }
        let mut seen = HashSet::new();
        self.problems.retain(|problem| seen.insert(problem.to_string()));
        self.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        if self.problems.len() > MAX_PROBLEMS {
            self.problems.truncate(MAX_PROBLEMS);
            self.problems.push(Problem::general("further problems are not listed"));
        }
        for problem in &mut self.problems {
            problem.message = self.draft.evaluator.secrets.mask(&problem.message);
        }
        Err(Error::Invalid(self.problems))
    }

    fn flaw(&mut self, pointer: &str, message: impl Into<String>) {
        self.draft.evaluator.flaws.push(Flaw::new(pointer, message));
    }

    fn stack_path(&self, path: &str) -> String {
        format!("{}/{path}", self.deployment.name).trim_end_matches('/').into()
    }

    /// Returns the stack's outputs as attributes.
    fn stack(
        &mut self,
        path: String,
        template: Arc<Template>,
        parameters: &BTreeMap<String, String>,
        tags: Tags,
        existing: Option<&'p StackState>,
    ) -> Value {
        let outer_flaws = std::mem::take(&mut self.draft.evaluator.flaws);
        if !self.problems.iter().any(|problem| problem.file.as_ref() == Some(&template.file)) {
            self.draft.evaluator.flaws.clone_from(&template.flaws);
        }
        self.ancestors.push(template.clone());
        let new_id = if path.is_empty() { &self.tree.root } else { UNKNOWN };
        let stack_id = existing.map_or(new_id, |stack| &stack.id);
        let scope =
            Scope::new(template.clone(), &self.tree.root, stack_id, parameters, &mut self.draft.evaluator);
        let definition = scope.definition(&tags, &self.deployment.mocks);
        self.draft.is_up_to_date &= existing.is_some_and(|stack| {
            let is_tidy = stack.resources.values().all(|resource| resource.retired.is_empty());
            is_tidy && stack.status.is_settled() && stack.definition == definition
        });
        let before =
            existing.map(|stack| stack.deployed.as_ref().unwrap_or(&stack.definition).template.clone());
        let (stack_path, versions) = (self.stack_path(&path), self.draft.versions.len());
        self.draft.versions.push(Versions::new(stack_path, before.unwrap_or_default(), definition.template));
        self.known_targets
            .extend(template.resources.keys().flat_map(|id| [id.clone(), format!("{path}{id}")]));

        let mut level = Level { path, scope, tags, existing, nested: HashMap::new(), versions };
        let (steps, used) = level.scope.steps(&mut self.draft.evaluator.flaws);
        self.size.add_stack(&template, steps.len());
        for step in &steps {
            if let Some(exposed) = self.resource(&mut level, step) {
                level.scope.exposed.insert(step.id.clone(), exposed);
            }
        }
        template.references.iter().for_each(|reference| self.check_attribute(&level, reference));
        used.iter().for_each(|reference| self.check_mock(&level, reference));
        let outputs = level.scope.outputs(&mut self.draft.evaluator);
        if let Some(stack) = existing {
            self.removals(&level.path, stack, &steps.iter().map(|step| &step.id).collect());
        }

        let earlier = existing.into_iter().flat_map(StackState::instances);
        let earlier = earlier.filter_map(|(id, old)| Some((id, &self.tree.nested(old)?.definition.template)));
        for (id, inner) in earlier.chain(level.nested.iter().map(|(id, inner)| (id, &inner.value))) {
            let passed = no_echo_parameters(inner).map(|name| (id.clone(), name.clone()));
            self.draft.versions[level.versions].passed_secrets.extend(passed);
        }

        self.ancestors.pop();
        let flaws = std::mem::replace(&mut self.draft.evaluator.flaws, outer_flaws);
        self.problems.extend(flaws.into_iter().map(|flaw| template.locate(flaw)));
        output_attributes(&outputs)
    }

    fn predict(
        &self,
        path: &str,
        id: &str,
        type_name: &str,
        action: ChangeAction,
        old: Option<&Instance>,
    ) -> Predicted {
        let change = Change {
            stack_path: self.stack_path(path),
            action,
            logical_resource_id: id.into(),
            physical_resource_id: old.and_then(|old| old.physical_id.clone()),
            resource_type: type_name.into(),
            replacement: (action == ChangeAction::Modify).then_some(Replacement::False),
            retained: false,
            details: Vec::new(),
        };
        Predicted { change, details: Vec::new(), added: None }
    }

    fn removals(&mut self, path: &str, stack: &StackState, kept: &BTreeSet<&String>) {
        for (id, resource) in &stack.resources {
            for instance in resource.current.iter().filter(|_| !kept.contains(id)).chain(&resource.retired) {
                let mut predicted =
                    self.predict(path, id, &instance.type_name, ChangeAction::Remove, Some(instance));
                predicted.change.retained = instance.is_retained();
                self.draft.changes.push(predicted);
                if let Some(nested) = self.tree.nested(instance).filter(|_| !instance.is_retained()) {
                    let (path, before) = (format!("{path}{id}/"), nested.definition.template.clone());
                    self.draft.versions.push(Versions::new(self.stack_path(&path), before, Value::Null));
                    self.removals(&path, nested, &BTreeSet::new());
                }
            }
        }
    }

    /// Returns what is known of the resource after the deployment.
    fn resource(&mut self, level: &mut Level<'p>, step: &Step) -> Option<Exposed> {
        let (template, id) = (level.scope.template.clone(), &step.id);
        let declared = &template.resources[id];
        let (type_name, type_pointer) = (&declared.type_name, child_pointer(&declared.pointer, "Type"));
        if !step.is_certain {
            let stack_path = self.stack_path(&level.path);
            self.draft.is_up_to_date = false;
            self.draft.warnings.push(format!(
                "no diff for {stack_path}/{id}: its condition is only known during the deployment"
            ));
        }
        let mock = self.deployment.mocks.find(&level.path, id);
        let kind = self.engine.types.get(type_name);
        let backing = match (mock, kind) {
            (Some(_), _) => Backing::Mock,
            _ if type_name == STACK_TYPE => Backing::Stack,
            (_, Some(_)) => Backing::Handler,
            _ if type_name.is_empty() => return None,
            _ => {
                let advice =
                    format!("add its handler with --type, or stand in for it with --mock {id}=VALUE");
                self.flaw(
                    &type_pointer,
                    format!("Template format error: Unrecognized resource types: [{type_name}]; {advice}"),
                );
                return None;
            }
        };
        let held = level.existing.and_then(|stack| stack.resources.get(id));
        if let Some(old) = held.and_then(|held| held.current.as_ref().or(held.replaced.as_ref())) {
            if old.type_name != *type_name {
                self.flaw(
                    &type_pointer,
                    format!(
                        "Update of resource type is not permitted. The new template modifies \
                         resource type of the following resources: [{id}]"
                    ),
                );
                return None;
            } else if old.backing != backing {
                self.flaw(
                    &type_pointer,
                    format!(
                        "{id} cannot change between a mock and a real resource; give it another logical id"
                    ),
                );
                return None;
            }
        }
        if !step.is_certain {
            return None;
        }
        let old = held.and_then(|held| {
            held.current.iter().chain(&held.replaced).find(|old| old.is_usable() || backing == Backing::Stack)
        });
        let placement = level.scope.placement(step, 0, &mut self.draft.evaluator);
        let properties = level.scope.properties(declared, &mut self.draft.evaluator);
        let action = if old.is_some() { ChangeAction::Modify } else { ChangeAction::Add };
        let mut predicted = self.predict(&level.path, id, type_name, action, old);
        if let Some(old) = old {
            predicted.compare("/DeletionPolicy", old.placement.deletion_policy, placement.deletion_policy);
            predicted.compare("/UpdateReplacePolicy", old.placement.replace_policy, placement.replace_policy);
        }
        let (index, versions) = (self.draft.changes.len(), self.draft.versions.len());
        let exposed = match (mock, kind) {
            (Some(values), _) => {
                old.inspect(|old| predicted.compare("/Mock", &old.properties, values));
                Some(Exposed::mock(values))
            }
            (None, Some(kind)) if backing == Backing::Handler => {
                Some(self.provisioned(kind, old, &properties, &level.tags, &placement, &mut predicted))
            }
            _ => self.nested(level, id, old, &properties, &mut predicted),
        };
        let differs_inside = self.draft.changes.len() > index
            || self.draft.versions[versions..].iter().any(|both| both.before != both.after);
        let is_unsettled = old.is_some_and(|old| old.phase != Phase::Ready);
        if old.is_none() || differs_inside || is_unsettled || !predicted.details.is_empty() {
            self.draft.changes.insert(index, predicted);
        }
        exposed
    }

    fn provisioned(
        &mut self,
        kind: &ResourceType,
        old: Option<&Instance>,
        properties: &Value,
        tags: &Tags,
        placement: &Placement,
        predicted: &mut Predicted,
    ) -> Exposed {
        let schema = kind.schema();
        self.draft.evaluator.secrets.add_write_only(schema, properties);
        let named = schema.identifier_model(properties).filter(|identifier| !is_unknown(identifier));
        let new = Exposed {
            reference: named.and_then(|named| types::requested_name(schema, &named)),
            attributes: Value::Null,
            is_partial: true,
        };
        let Some(old) = old else {
            predicted.added = Some(properties.clone());
            return new;
        };
        predicted.add_differences(
            schema.differences(&types::typed(schema, &old.properties), &types::typed(schema, properties)),
        );
        if types::is_retagged(kind, old, tags) {
            predicted.compare("/StackTags", &old.tags, tags);
        }
        let attributes = match types::need(kind, old, properties, tags) {
            Need::Nothing => old.attributes.clone(),
            Need::Update => None,
            need => {
                let at_least = types::need(kind, old, &assume_unchanged(properties, &old.properties), tags);
                let is_certain = need == Need::Replacement && at_least == Need::Replacement;
                predicted.change.replacement =
                    Some(if is_certain { Replacement::True } else { Replacement::Conditional });
                predicted.change.retained = placement.replace_policy == Policy::Retain;
                return new;
            }
        };
        Exposed {
            reference: old.physical_id.clone(),
            attributes: attributes.unwrap_or_else(|| old.identifier.clone()),
            is_partial: true,
        }
    }

    fn nested(
        &mut self,
        level: &mut Level<'p>,
        id: &str,
        old: Option<&Instance>,
        properties: &Value,
        predicted: &mut Predicted,
    ) -> Option<Exposed> {
        let parent = level.scope.template.clone();
        let declared = &parent.resources[id];
        let pointer = format!("{}/Properties/TemplateURL", declared.pointer);
        let nesting = Scope::nesting(declared, properties, &level.tags, &mut self.draft.evaluator.flaws);
        let path = format!("{}{id}/", level.path);
        if self.size.excess().is_some() {
            return None;
        }
        let Some(url) = nesting.url else {
            self.draft.is_up_to_date = false;
            self.draft.warnings.push(format!(
                "no diff for {}: its TemplateURL is only known during the deployment",
                self.stack_path(&path)
            ));
            return None;
        };
        let template = self
            .draft
            .loader
            .load_nested(&self.ancestors, &url)
            .map_err(|reason| self.flaw(&pointer, reason))
            .ok()?;
        level.nested.insert(id.into(), template.clone());
        let existing = old.and_then(|old| self.tree.nested(old));
        if let Some(Definition { parameters, given, .. }) = existing.map(|stack| &stack.definition) {
            for name in given.iter().chain(nesting.parameters.keys()).collect::<BTreeSet<_>>() {
                let before = parameters.get(name).filter(|_| given.contains(name));
                if before != nesting.parameters.get(name) {
                    let [before, after] =
                        [before, nesting.parameters.get(name)].map(|side| side.map(|text| json!(text)));
                    predicted.details.push((child_pointer("/Properties/Parameters", name), before, after));
                }
            }
        }
        let attributes =
            with_room_to_recurse(|| self.stack(path, template, &nesting.parameters, nesting.tags, existing));
        if let Some(excess) = self.size.excess().filter(|_| self.ancestors.len() == 1) {
            self.flaw(&pointer, excess);
        }
        Some(Exposed { reference: existing.map(|stack| stack.id.clone()), attributes, is_partial: true })
    }

    fn check_attribute(&mut self, level: &Level, Reference { target, attribute, pointer }: &Reference) {
        let Some(name) =
            attribute.as_ref().filter(|_| self.deployment.mocks.find(&level.path, target).is_none())
        else {
            return;
        };
        let type_name = &level.scope.template.resources[target].type_name;
        if let Some(nested) = level.nested.get(target) {
            if !name.strip_prefix("Outputs.").is_some_and(|output| nested.outputs.contains_key(output)) {
                self.flaw(
                    pointer,
                    format!(
                        "Template error: the nested stack {target} has no \
                         attribute {name}; {} has no such output",
                        nested.file.display()
                    ),
                );
            }
        } else if self
            .engine
            .types
            .get(type_name)
            .is_some_and(|kind| !types::has_attribute(kind.schema(), name))
        {
            self.flaw(
                pointer,
                format!(
                    "Template error: Requested attribute {name} of {target} does not exist in \
                     schema for {type_name}; it must be a readonly property"
                ),
            );
        }
    }

    fn check_mock(&mut self, level: &Level, Reference { target, attribute, pointer }: &Reference) {
        let values = self.deployment.mocks.find(&level.path, target);
        if values.is_some_and(|values| values.get(attribute.as_deref().unwrap_or(REFERENCE)).is_none()) {
            let wanted = attribute.as_ref().map_or(target.clone(), |name| format!("{target}.{name}"));
            self.flaw(
                pointer,
                format!("the mock of {target} has no value for this; add --mock {wanted}=VALUE"),
            );
        }
    }
}

/// `new`, with each unknown value taken from the same place in `old`.
fn assume_unchanged(new: &Value, old: &Value) -> Value {
    match new {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| assume_unchanged(item, &old[index])).collect()
        }
        Value::Object(entries) => {
            entries.iter().map(|(key, item)| (key.clone(), assume_unchanged(item, &old[key]))).collect()
        }
        _ if new == UNKNOWN => old.clone(),
        _ => new.clone(),
    }
}
