//! The properties that a stack's resources have before a deployment, as hooks see them, and what changes in them.
//!
//! They are evaluated again from the stored template. What a stack holds will not do: a mock's properties are not
//! there, and a handler's have their secure references resolved, which no hook gets to see.

use std::collections::BTreeMap;
use std::sync::Arc;

use cfn_local::hook::HookAction;
use serde_json::{Value, json};

use super::question::Question;
use crate::exports::Exports;
use crate::state::{Backing, Definition, EventState, StackState, Tree};
use crate::status::Status;
use crate::tags::Tags;
use crate::template::{Evaluations, Exposed, Outside, Scope, from_definition, known_arguments};
use crate::types::Types;

/// One stack before a deployment or a deletion. The default is one that does not exist yet.
#[derive(Default)]
pub(crate) struct Before {
    /// By logical id.
    properties: BTreeMap<String, Value>,
    /// Its tags, unless it was left in the middle of something. Nothing then says what its resources are like.
    settled_tags: Option<Tags>,
}

/// What is about to happen to a resource.
pub(crate) struct ResourceChange {
    pub logical_id: String,
    pub type_name: String,
    pub action: HookAction,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub line: Option<usize>,
}

impl Before {
    /// `path` is that of the stack, such as `Network/`.
    pub fn of(types: &Types, tree: &Tree, stack: &StackState, path: &str, exports: &Exports) -> Self {
        let evaluate = |definition| evaluate(types, tree, stack, definition, path, exports);
        let mut properties = stack.deployed.as_ref().map(evaluate).unwrap_or_default();
        if !stack.status.is_settled() {
            // A deployment was left unfinished. It counts for the resources that it has reached.
            let attempt = number_of_last_pass(stack);
            for (id, attempted) in evaluate(&stack.definition) {
                let is_reached = stack.current(&id).is_some_and(|current| current.placement.pass == attempt);
                if is_reached || !properties.contains_key(&id) {
                    properties.insert(id, attempted);
                }
            }
        }
        Self { properties, settled_tags: stack.status.is_settled().then(|| stack.definition.tags.clone()) }
    }

    /// The change that gives a resource the properties `after` and the stack's `tags`. `None` if it has them.
    pub fn change(
        &self,
        id: &str,
        type_name: &str,
        exists: bool,
        after: Value,
        tags: Option<&Tags>,
    ) -> Option<ResourceChange> {
        let before = self.properties.get(id).filter(|_| exists);
        if before == Some(&after) && tags.is_some() && tags == self.settled_tags.as_ref() {
            return None;
        }
        Some(ResourceChange {
            logical_id: id.into(),
            type_name: type_name.into(),
            action: if exists { HookAction::Update } else { HookAction::Create },
            before: before.cloned(),
            after: Some(after),
            line: None,
        })
    }

    pub fn removal(&self, id: &str, type_name: &str) -> ResourceChange {
        ResourceChange {
            logical_id: id.into(),
            type_name: type_name.into(),
            action: HookAction::Delete,
            before: self.properties.get(id).cloned(),
            after: None,
            line: None,
        }
    }
}

/// A pass has the number of the event with which it begins.
fn number_of_last_pass(stack: &StackState) -> usize {
    let begins_pass = |event: &EventState| {
        let is_beginning = matches!(event.status, Status::CreateInProgress | Status::UpdateInProgress);
        is_beginning && event.sets_status_of_stack()
    };
    stack.events.iter().rposition(begins_pass).map_or(0, |index| index + 1)
}

fn evaluate(
    types: &Types,
    tree: &Tree,
    stack: &StackState,
    definition: &Definition,
    path: &str,
    exports: &Exports,
) -> BTreeMap<String, Value> {
    let mut outside = Outside::new(&tree.root, exports.clone());
    outside.may_invent = definition.mocks.others;
    outside.remembered = definition.uses.clone();
    outside.given_exports = definition.uses.exports.clone();
    // The stack has met these values before, and masks what is secret among them.
    let mut secrets = tree.secrets.clone();
    let mut evaluations = Evaluations::new(outside);
    let evaluator = &mut evaluations.evaluator(&mut secrets);

    let arguments = known_arguments(definition.given_parameters());
    let mut scope =
        Scope::new(Arc::new(from_definition(definition)), &tree.root, Some(&stack.id), &arguments, evaluator);
    let template = scope.template().clone();
    for (id, declared) in &template.resources {
        let Some(instance) = stack.current(id) else { continue };
        let exposed = if instance.backing == Backing::Mock {
            let may_invent = definition.mocks.others || declared.is_always_mocked;
            let mock = Exposed::mock(format!("{path}{id}"), &instance.properties, may_invent);
            Exposed { reference: instance.physical_id.clone(), ..mock }
        } else {
            Exposed::of_instance(tree, instance.clone())
        };
        scope.expose(id, exposed);
    }

    let mut properties = BTreeMap::new();
    for (id, declared) in template.resources.iter().filter(|(_, declared)| !declared.is_always_mocked) {
        let schema = types.schema_for_hooks(&declared.type_name);
        properties.insert(id.clone(), scope.properties_for_hooks(declared, schema, evaluator));
    }
    properties
}

impl ResourceChange {
    /// For the hooks of its type.
    pub fn question(&self, stack_id: &str) -> Question {
        // AWS's sources disagree on where a deletion has its properties, so it has them in both places.
        let desired = self.after.as_ref().or(self.before.as_ref());
        Question {
            stack_id: stack_id.into(),
            logical_id: Some(self.logical_id.clone()),
            target_name: self.type_name.clone(),
            action: self.action,
            model: json!({ "resourceProperties": desired, "previousResourceProperties": self.before }),
        }
    }

    /// As an item of a change set's `changedResources`.
    pub fn in_change_set(&self) -> Value {
        let context =
            |side: &Option<Value>| side.as_ref().map(|properties| json!({ "Properties": properties }));
        json!({
            "logicalResourceId": self.logical_id,
            "resourceType": self.type_name,
            "action": self.action.to_string(),
            "lineNumber": self.line,
            "beforeContext": context(&self.before),
            "afterContext": context(&self.after),
        })
    }
}
