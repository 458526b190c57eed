//! Takes a target apart into the calls of the functions that apply to it, and gathers their verdicts.

mod calls;
mod resources;

use std::sync::Arc;

use cfn_schema::{CHANGE_SET, STACK, Secrets};
use serde_json::Value;

use self::calls::Calls;
pub(super) use self::calls::Judgement;
use self::resources::Resource;
use super::functions::{Function, Functions};
use super::protocol::{Waiting, entry, has_key};
use super::request::{Context, Subject};
use super::{Action, ChangeSet, Configuration, Finding, Request, Template, Untyped};
use crate::runtime::Invocation;
use crate::{Error, Result};

/// What the paths in the previous properties begin with, so that a finding there is not taken for a new fault.
const PREVIOUS: &str = "(previous)";

/// What comes of a request whose target could be read.
pub(super) enum Outcome {
    Judged(Judgement),
    /// There is no function for this target, which may be a resource within the request's own.
    Unsupported(Subject),
    /// The schema leaves this action on the target alone.
    Exempt,
}

/// Whether the hook has any function for a target.
pub(super) fn is_supported<C>(functions: &Functions<C>, target_name: &str) -> bool {
    match target_name {
        STACK => !functions.resources.is_empty() || !functions.templates.is_empty(),
        CHANGE_SET => !functions.resources.is_empty() || !functions.change_sets.is_empty(),
        type_name => !functions.for_type(type_name).is_empty(),
    }
}

/// The judging of one request.
pub(super) struct Judge<'j, C> {
    functions: &'j Functions<C>,
    context: Arc<Context<C>>,
    invocation: &'j Invocation,
    calls: Calls,
}

impl<'j, C: Configuration> Judge<'j, C> {
    pub fn new(
        functions: &'j Functions<C>,
        context: Context<C>,
        waiting: Waiting,
        invocation: &'j Invocation,
    ) -> Self {
        Self { functions, context: Arc::new(context), invocation, calls: Calls::new(waiting) }
    }

    /// `model` is the request's `targetModel`, or what its payload has served.
    pub async fn judge(mut self, subject: &Subject, model: Value) -> Result<Outcome> {
        let unreadable = |fault: String| Error::invalid_request(format!("{subject} cannot be read: {fault}"));
        let resources = match subject.target_name.as_str() {
            STACK => self.stack(subject, &model).map_err(unreadable)?,
            CHANGE_SET => self.change_set(subject, &model).map_err(unreadable)?,
            _ => vec![resources::of_request(subject, model).map_err(unreadable)?],
        };
        self.mask_write_only(&resources);

        let tables = C::__tables();
        for Resource { subject, properties, previous } in resources {
            let functions = self.functions.for_type(&subject.target_name);
            // A hook that is only for whole templates has no business with the resources in them.
            let is_expected =
                tables.names(&subject.target_name, subject.action) && !self.functions.resources.is_empty();
            if functions.is_empty() && is_expected {
                return Ok(Outcome::Unsupported(subject));
            }
            if !tables.exempts(&subject.target_name, subject.action) {
                let previous = previous.map(|previous| previous.moved_to(PREVIOUS));
                self.add_calls(functions, &subject, &properties.moved_to(""), previous.as_ref());
            }
        }
        self.calls.run().await.map(Outcome::Judged)
    }

    /// Adds the calls for a template as a whole, and returns its resources.
    fn stack(&mut self, subject: &Subject, model: &Value) -> Result<Vec<Resource>, String> {
        let template =
            Template::read(entry(model, "template")).map_err(|fault| format!("its template: {fault}"))?;
        // The user cannot mend the previous template, so a fault in it must not refuse every update.
        let previous = Template::read(entry(model, "previousTemplate"))
            .unwrap_or_else(|fault| Some(Template::unreadable(&fault)));
        let is_foreign = model.as_object().is_some_and(|entries| !entries.is_empty())
            && !["template", "previousTemplate"].iter().any(|key| has_key(model, key));
        if is_foreign {
            return Err("its payload has no `template`".into());
        }
        let (template, previous) = match subject.action {
            Action::Create => (template.ok_or("there is no template")?, None),
            Action::Update => (template.ok_or("there is no template")?, previous),
            Action::Delete => (template.or(previous).unwrap_or_else(Template::empty), None),
        };

        self.add_calls(self.functions.templates.iter().collect(), subject, &template, previous.as_ref());
        if !self.functions.resources.is_empty() {
            for obstacle in template.obstacles() {
                self.calls.add_finding(subject, obstacle.clone());
            }
            for resource in template.readable_resources().iter().filter(|resource| resource.expands()) {
                self.calls.add_unseen(resource.logical_id(), "what it turns into is not in the template");
            }
        }
        if subject.action == Action::Update && self.judges_removals() {
            self.note_hidden_removals(subject, previous.as_ref());
        }
        Ok(resources::of_template(&template, previous.as_ref(), subject.action))
    }

    fn judges_removals(&self) -> bool {
        self.functions
            .resources
            .iter()
            .any(|function| !C::__tables().exempts(&function.pattern, Action::Delete))
    }

    /// A resource that cannot be found in the previous template could be removed without any function seeing it.
    fn note_hidden_removals(&mut self, subject: &Subject, previous: Option<&Template>) {
        match previous.map(Template::resources) {
            None => self.calls.add_unseen("Removals", "the previous template was not sent"),
            Some(Ok(_)) => {}
            Some(Err(obstacle)) => {
                let message =
                    format!("what is removed is not known. The previous template: {}", obstacle.statement());
                self.calls
                    .add_finding(subject, Finding::new("", message).remedy("Ask the owner of the hook"));
            }
        }
    }

    /// Adds the calls for a change set as a whole, and returns its resources.
    fn change_set(&mut self, subject: &Subject, model: &Value) -> Result<Vec<Resource>, String> {
        let change_set = ChangeSet::read(model)?;
        self.add_calls(self.functions.change_sets.iter().collect(), subject, &change_set, None);

        let mut resources = Vec::new();
        for change in change_set.changes() {
            match change.action() {
                Ok(action) => resources.push(resources::of_change(change, action)),
                Err(_) if self.functions.for_type(change.type_name()).is_empty() => {}
                Err(finding) => self.calls.add_finding(subject, finding),
            }
        }
        Ok(resources)
    }

    fn add_calls<T: Clone>(
        &mut self,
        functions: Vec<&Function<T, C>>,
        subject: &Subject,
        target: &T,
        previous: Option<&T>,
    ) {
        for function in functions {
            self.calls.add(subject, &function.pattern, |state| {
                (function.start)(Request {
                    context: self.context.clone(),
                    subject: subject.clone(),
                    target: target.clone(),
                    previous: previous.cloned(),
                    untyped: Untyped::from(Value::Null),
                    state,
                })
            });
        }
    }

    /// No function has run yet, so none has logged a value.
    fn mask_write_only(&self, resources: &[Resource]) {
        let mut secrets = Secrets::default();
        for Resource { subject, properties, previous } in resources {
            for side in [properties].into_iter().chain(previous) {
                C::__tables().add_write_only(&subject.target_name, side.as_sent(), &mut secrets);
            }
        }
        self.invocation.include_secrets(&secrets);
    }
}
