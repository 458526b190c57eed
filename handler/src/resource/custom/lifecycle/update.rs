//! The steps of an Update, which becomes a replacement if it changes what UPDATE cannot.
//!
//! CloudFormation undoes a failed Update with another one that has old and new swapped. After a failed
//! replacement that looks like a second replacement, but must create nothing: the stack still has its resource.

use serde_json::Value;

use super::{Lifecycle, Next};
use crate::resource::action::Action;
use crate::resource::custom::course::Step;
use crate::resource::custom::memory;
use crate::resource::custom::replacement::{Change, Finding};
use crate::resource::model::reject;
use crate::{Error, Result};

impl Lifecycle<'_> {
    pub(super) fn begin_update(&self) -> Result<Next> {
        // The stack has nothing of ours yet, as after a failed Create that was not rolled back.
        let Some(identifier) = self.current()? else { return Ok(self.create()) };

        let change = self.change(false);
        if !change.needs_replacement() {
            return self.update_in_place(&identifier, self.old_properties());
        }
        memory::remember(self.request);
        let mut properties = self.request.properties.clone();
        let violations = self.routes.tables.validator()?.check(self.schema(), &mut properties);
        reject(&self.schema().type_name, &violations)?;
        self.inspect(identifier, false)
    }

    /// What follows NotUpdatable: a replacement if a conditionally create-only property has changed.
    pub(super) fn after_not_updatable(&self, previous: &Value) -> Result<Option<Next>> {
        let schema = self.schema();
        let change = Change::new(schema, previous, &self.request.properties);
        let is_conditional = change.of(schema.conditional_create_only.clone()).needs_replacement();
        match self.current()? {
            Some(identifier) if is_conditional => {
                memory::remember(self.request);
                self.inspect(identifier, true).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn inspect(&self, identifier: Value, is_conditional: bool) -> Result<Next> {
        if self.routes.has(Action::Read) {
            return Ok(Next::Step(Step::Inspect { is_conditional }, identifier));
        }
        let change = self.change(is_conditional);
        let finding = change.judge_by_identifier(&identifier);
        self.replace_or_keep(&change, finding, &identifier)
    }

    /// What follows once READ has shown the resource as `live`.
    pub(super) fn after_inspection(&self, live: &Value, is_conditional: bool) -> Result<Next> {
        let change = self.change(is_conditional);
        self.replace_or_keep(&change, change.judge(live), live)
    }

    fn replace_or_keep(&self, change: &Change, finding: Finding, live: &Value) -> Result<Next> {
        let keeps = match finding {
            Finding::AsWanted => {
                memory::forget(self.request);
                true
            }
            Finding::SpelledOut => true,
            Finding::AsBefore => false,
            Finding::Unclear => memory::has_seen_the_reverse(self.request) || self.was_old_refused()?,
        };
        if !keeps {
            return self.replace();
        }
        tracing::info!("The resource is kept: it has these create-only values, or this Update is a rollback");
        let identifier = self.current()?.unwrap_or_default();
        let previous = change.without_fixed_changes(live);
        if !self.routes.has(Action::Update) || change.is_all_of(&previous) {
            return self.describe(None, &identifier);
        }
        self.update_in_place(&identifier, &previous)
    }

    /// Creates the new resource. CloudFormation deletes the old one when it sees the new id.
    fn replace(&self) -> Result<Next> {
        if self.is_current(&self.request.properties) {
            return Err(Error::invalid_request(
                "The change needs a replacement, but the new resource would have the identifier of the old one. \
                 Give it another name",
            ));
        }
        Ok(self.create())
    }

    /// What the answer must add if the resource was kept only because the old properties are invalid. They are
    /// so in a rollback, but also after the schema has become stricter.
    pub(super) fn doubt_about_keeping(&self) -> Result<Option<String>> {
        let is_in_doubt = self.change(false).needs_replacement()
            && !memory::has_seen_the_reverse(self.request)
            && self.was_old_refused()?;
        let doubt = "The resource was not replaced. The old properties are invalid, so this Update was taken for \
             the rollback of a failed one";
        Ok(is_in_doubt.then(|| doubt.into()))
    }

    fn update_in_place(&self, identifier: &Value, previous: &Value) -> Result<Next> {
        if !self.routes.has(Action::Update) {
            // Any change of its properties replaces such a type, so only CloudFormation's own have changed.
            return self.describe(None, identifier);
        }
        let previous = self.identified(previous, identifier);
        Ok(Next::Step(Step::Update { previous }, self.identified(&self.request.properties, identifier)))
    }

    /// The request's change, with the paths at which UPDATE cannot make it.
    fn change(&self, is_conditional: bool) -> Change {
        let schema = self.schema();
        let change = Change::new(schema, self.old_properties(), &self.request.properties);
        if !self.routes.has(Action::Update) {
            return change.of_every_property();
        }
        let mut fixed = [schema.create_only.as_slice(), &schema.primary_identifier].concat();
        if is_conditional {
            fixed.extend(schema.conditional_create_only.clone());
        }
        change.of(fixed)
    }

    fn old_properties(&self) -> &Value {
        self.request.old_properties.as_ref().unwrap_or(&Value::Null)
    }

    /// Whether the old properties are invalid, so that no resource can have been made from them.
    fn was_old_refused(&self) -> Result<bool> {
        let Some(mut old) = self.request.old_properties.clone() else { return Ok(true) };
        Ok(!self.routes.tables.validator()?.check(self.schema(), &mut old).is_empty())
    }
}
