//! The steps that call LIST, and the filters that they send.

use std::collections::{BTreeMap, HashSet};

use cfn_schema::Field;
use serde_json::{Map, Value};

use super::Session;
use super::claims::Presence;
use crate::Action;
use crate::contract::early_end::EarlyEnd;

const MAX_PAGES: usize = 1000;

/// The models on all pages of a LIST, by their physical ids.
pub(in crate::contract) type Listed = BTreeMap<String, Value>;

impl Session<'_> {
    /// Asks LIST for all its pages.
    pub async fn list(&mut self, filter: &Value) -> Result<Listed, EarlyEnd> {
        let mut listed = Listed::new();
        let mut seen_tokens = HashSet::new();
        let mut next_token = None;

        for _ in 0..MAX_PAGES {
            let page =
                self.expect_success(self.operation(Action::List, filter).next_token(next_token)).await?;
            for model in page.models() {
                listed.extend(self.schema.physical_id(model).map(|id| (id, model.clone())));
            }

            let Some(token) = page.next_token() else { return Ok(listed) };
            let is_new = seen_tokens.insert(token.to_owned());
            self.require(is_new, "LIST repeated a nextToken, so its paging never ends.")?;
            next_token = Some(token.to_owned());
        }
        Err(self.fail(&format!("LIST had not ended after {MAX_PAGES} pages.")))
    }

    /// Whether LIST has the resource when it is sent the whole model, as by `cfn test`.
    pub async fn is_listed(&mut self, model: &Value) -> Result<bool, EarlyEnd> {
        let listed = self.list(model).await?;
        Ok(self.schema.physical_id(model).is_some_and(|id| listed.contains_key(&id)))
    }

    /// The least that a caller can send to LIST: what the `handlerSchema` requires, with the values of `model`.
    pub fn required_filter(&self, model: &Value) -> Value {
        self.filter(model, |field| field.required)
    }

    /// All of `model` that the `handlerSchema` declares.
    pub fn declared_filter(&self, model: &Value) -> Value {
        self.filter(model, |_| true)
    }

    fn filter(&self, model: &Value, is_wanted: impl Fn(&Field) -> bool) -> Value {
        let fields = self.schema.list_filter.map_or(&[][..], |shape| self.schema[shape].fields());
        let mut filter = Map::new();
        for field in fields.iter().filter(|field| is_wanted(field)) {
            // A write-only value, such as a parent's name, is only in the inputs.
            let value = model.get(&field.name).or(self.inputs.create.get(&field.name));
            filter.extend(value.map(|value| (field.name.clone(), value.clone())));
        }
        filter.into()
    }

    /// What READ answers for a listed item, unless it succeeds. The item may be somebody's, so the call is not
    /// judged, and its model is not shown.
    pub async fn trouble_with_listed(&self, item: &Value) -> Option<String> {
        match self.presence(&self.schema.identifier_model(item)?).await {
            Presence::Present => None,
            Presence::Absent => Some("NotFound".into()),
            Presence::Unknown(outcome) => Some(outcome),
        }
    }
}
