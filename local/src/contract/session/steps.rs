//! The steps that checks are written in: create, read, update, delete and list.
//!
//! Each builds its request in the session's [`Manner`], and fails the check unless the operation succeeds.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};

use super::{LOGICAL_ID, Manner, STACK_TAG, Session};
use crate::contract::early_end::EarlyEnd;
use crate::{Action, Operation};

const MAX_PAGES: usize = 1000;

impl Session<'_> {
    /// An operation in the check's stack, which is not started yet.
    pub fn operation(&self, action: Action, properties: &Value) -> Operation {
        let tags = match self.manner {
            Manner::CfnTest => BTreeMap::new(),
            Manner::Production => BTreeMap::from([(STACK_TAG.into(), "on".into())]),
        };
        Operation::new(action, properties.clone())
            .native_scalars(self.manner == Manner::CfnTest)
            .in_stack(&self.stack_id, LOGICAL_ID)
            .stack_tags(tags.clone(), tags)
            .masking(&self.findings.secrets)
    }

    /// An operation from another stack, which knows nothing of the first.
    pub fn foreign_operation(&self, action: Action, properties: &Value) -> Operation {
        self.operation(action, properties).in_stack(self.setup.settings.new_stack_id("importer"), "Imported")
    }

    /// An UPDATE of the resource that CREATE returned as `created`.
    pub fn update_operation(&self, created: &Value, desired: &Value) -> Operation {
        // CloudFormation remembers the template's properties, and `cfn test` the model that it got back.
        let previous = match self.manner {
            Manner::CfnTest => created.clone(),
            Manner::Production => self.with_identifier_of(created, &self.inputs.create),
        };
        self.operation(Action::Update, &self.with_identifier_of(created, desired)).previous(previous)
    }

    pub(super) fn with_identifier_of(&self, model: &Value, properties: &Value) -> Value {
        let mut properties = properties.clone();
        for path in &self.schema.primary_identifier {
            if let Some(part) = path.get(model) {
                path.set(&mut properties, part.clone());
            }
        }
        properties
    }

    /// What READ and DELETE are told of a resource.
    fn reference(&self, model: &Value) -> Value {
        match self.manner {
            Manner::CfnTest => model.clone(),
            Manner::Production => self.schema.identifier_model(model).unwrap_or_else(|| model.clone()),
        }
    }

    /// Creates the resource of the inputs, and returns its model.
    pub async fn create(&mut self) -> Result<Value, EarlyEnd> {
        self.expect_model(self.operation(Action::Create, &self.inputs.create)).await
    }

    /// Switches to [`Manner::Production`] for the rest of the check, and creates the resource of the inputs.
    pub async fn create_like_production(&mut self) -> Result<Value, EarlyEnd> {
        self.manner = Manner::Production;
        self.create().await
    }

    pub async fn read(&mut self, model: &Value) -> Result<Value, EarlyEnd> {
        self.expect_model(self.operation(Action::Read, &self.reference(model))).await
    }

    /// Updates, and checks that both the answer and a READ have the desired properties. Returns what READ gave.
    pub async fn update(&mut self, created: &Value, desired: &Value) -> Result<Value, EarlyEnd> {
        let updated = self.expect_model(self.update_operation(created, desired)).await?;
        self.require(
            self.schema.physical_id(&updated) == self.schema.physical_id(created),
            "UPDATE changed the primary identifier.",
        )?;
        self.expect_match("UPDATE", desired, &updated)?;

        let read = self.read(&updated).await?;
        self.expect_match("READ after UPDATE", desired, &read)?;
        Ok(read)
    }

    pub async fn delete(&mut self, model: &Value) -> Result<(), EarlyEnd> {
        self.expect_success(self.operation(Action::Delete, &self.reference(model))).await?;
        Ok(())
    }

    /// The physical ids on all pages of a LIST that should have the resource `model`.
    pub async fn list(&mut self, model: &Value) -> Result<Vec<String>, EarlyEnd> {
        let filter = self.list_filter(model);
        let mut ids = Vec::new();
        let mut seen_tokens = HashSet::new();
        let mut next_token = None;

        for _ in 0..MAX_PAGES {
            let page =
                self.expect_success(self.operation(Action::List, &filter).next_token(next_token)).await?;
            ids.extend(page.models().iter().filter_map(|model| self.schema.physical_id(model)));

            let Some(token) = page.next_token() else { return Ok(ids) };
            let is_new = seen_tokens.insert(token.to_owned());
            self.require(is_new, "LIST repeated a nextToken, so its paging never ends.")?;
            next_token = Some(token.to_owned());
        }
        Err(self.fail(&format!("LIST had not ended after {MAX_PAGES} pages.")))
    }

    pub async fn is_listed(&mut self, model: &Value) -> Result<bool, EarlyEnd> {
        let ids = self.list(model).await?;
        Ok(self.schema.physical_id(model).is_some_and(|id| ids.contains(&id)))
    }

    /// The properties of a LIST request. `cfn test` sends the whole model, and production only what it must.
    fn list_filter(&self, model: &Value) -> Value {
        if self.manner == Manner::CfnTest {
            return model.clone();
        }
        let mut filter = Map::new();
        for name in self.required_list_filters() {
            if let Some(value) = model.get(name) {
                filter.insert(name.into(), value.clone());
            }
        }
        filter.into()
    }

    /// The names of the properties that the `handlerSchema` of LIST requires.
    pub fn required_list_filters(&self) -> Vec<&str> {
        let Some(filter) = self.schema.list_filter else { return Vec::new() };
        let required = self.schema[filter].fields().iter().filter(|field| field.required);
        required.map(|field| field.name.as_str()).collect()
    }
}
