//! The steps that checks are written in: create, read, update and delete.
//!
//! Each builds its request in the session's [`Manner`], and fails the check unless the operation succeeds.

use std::collections::BTreeMap;

use cfn_schema::PropertyPath;
use serde_json::Value;

use super::{LOGICAL_ID, Manner, STACK_TAG, Session};
use crate::contract::early_end::EarlyEnd;
use crate::{Action, Operation};

impl<'s> Session<'s> {
    /// The properties for CREATE, in the session's manner.
    pub fn create_input(&self) -> &'s Value {
        match self.manner {
            Manner::CfnTest => &self.inputs.written_create,
            Manner::Production => &self.inputs.create,
        }
    }

    /// An operation in the session's manner, which is not started yet.
    pub fn operation(&self, action: Action, properties: &Value) -> Operation {
        let operation = Operation::new(action, properties.clone()).masking(&self.findings.secrets);
        if self.manner == Manner::CfnTest {
            return operation.like_cfn_test();
        }
        let tags = BTreeMap::from([(STACK_TAG.into(), "on".into())]);
        operation.in_stack(&self.stack_id, LOGICAL_ID).stack_tags(tags.clone(), tags)
    }

    /// An operation from another stack, which knows nothing of the first.
    pub fn foreign_operation(&self, action: Action, properties: &Value) -> Operation {
        self.operation(action, properties).in_stack(self.setup.settings.new_stack_id("importer"), "Imported")
    }

    /// An UPDATE of the resource that CREATE returned as `created`.
    pub fn update_operation(&self, created: &Value, desired: &Value) -> Operation {
        // CloudFormation remembers the template's properties, and `cfn test` the model that it got back.
        let (previous, desired) = match self.manner {
            Manner::CfnTest => (created.clone(), self.with_attributes_of(created, desired)),
            Manner::Production => (
                self.with_identifier_of(created, &self.inputs.create),
                self.with_identifier_of(created, desired),
            ),
        };
        self.operation(Action::Update, &desired).previous(previous)
    }

    /// What `cfn test` sends to UPDATE: `properties` with the identifiers and read-only values of `model`.
    /// It goes by whole top-level properties.
    fn with_attributes_of(&self, model: &Value, properties: &Value) -> Value {
        let mut properties = self.with_all_identifiers_of(model, properties);
        for path in self.schema.read_only.iter().filter(|path| path.segments().len() == 1) {
            if let (Some(value), None) = (path.get(model), path.get(&properties)) {
                path.set(&mut properties, value.clone());
            }
        }
        properties
    }

    /// `properties` with each top-level property of `model` that holds a part of any identifier.
    pub fn with_all_identifiers_of(&self, model: &Value, properties: &Value) -> Value {
        let mut properties = properties.clone();
        for path in self.identifier_paths() {
            let name = &path.segments()[0];
            if let Some(value) = model.get(name) {
                properties[name] = value.clone();
            }
        }
        properties
    }

    /// The parts of the primary identifier and of the additional ones.
    pub fn identifier_paths(&self) -> impl Iterator<Item = &'s PropertyPath> + use<'s> {
        self.schema.primary_identifier.iter().chain(self.schema.additional_identifiers.iter().flatten())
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
        self.expect_model(self.operation(Action::Create, self.create_input())).await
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
        let operation = self.update_operation(created, desired);
        let sent = operation.properties().clone();
        let updated = self.expect_model(operation).await?;
        self.require(
            self.schema.physical_id(&updated) == self.schema.physical_id(created),
            "UPDATE changed the primary identifier.",
        )?;
        self.expect_match("UPDATE", &sent, &updated)?;

        let read = self.read(&updated).await?;
        self.expect_match("READ after UPDATE", &sent, &read)?;
        if self.manner == Manner::CfnTest {
            self.expect_match("READ, compared with that from UPDATE,", &updated, &read)?;
        }
        Ok(read)
    }

    pub async fn delete(&mut self, model: &Value) -> Result<(), EarlyEnd> {
        self.expect_success(self.operation(Action::Delete, &self.reference(model))).await?;
        Ok(())
    }
}
