//! Folds the `$ref` and the combinators of a term into one [`View`].
//!
//! Each term is folded once. One that is defined only by itself stays untyped, and a chain that is too long
//! is an error, so no schema can make this loop or exhaust the stack.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::bundle::{Bundle, MAX_INDIRECTIONS, reference_target};
use super::terms::{Combination, Fit, TermId, Terms};
use super::view::{ArrayView, View};
use super::{merge, own_view};
use crate::load::error::LoadError;

/// The terms of one bundle, and the views that have been worked out for them.
pub(super) struct Views<'b> {
    bundle: &'b Bundle,
    pub terms: Terms<'b>,
    /// `None` while a view is being computed.
    known: HashMap<TermId, Option<View>>,
    /// How many views are being computed.
    depth: usize,
}

impl<'b> Views<'b> {
    pub fn new(bundle: &'b Bundle) -> Self {
        Self { bundle, terms: Terms::new(bundle), known: HashMap::new(), depth: 0 }
    }

    /// What a term admits.
    pub fn view(&mut self, id: TermId) -> Result<View, LoadError> {
        match self.known.get(&id) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => {
                return Ok(View {
                    origin: id,
                    untyped: Some("it is defined only by itself"),
                    ..View::default()
                });
            }
            None => {}
        }
        if self.depth == MAX_INDIRECTIONS {
            let message =
                format!("references and combinators nest past the limit of {MAX_INDIRECTIONS} levels");
            return Err(self.bundle.error(self.terms.pointer(id), message, "Refer to the last one directly"));
        }
        self.known.insert(id, None);
        self.depth += 1;
        let view = match self.terms.combination(id).cloned() {
            Some(combination) => self.of_combination(id, &combination)?,
            None => self.of_subschema(id)?,
        };
        self.depth -= 1;
        self.known.insert(id, Some(view.clone()));
        Ok(view)
    }

    fn views(&mut self, terms: &[TermId]) -> Result<Vec<View>, LoadError> {
        terms.iter().map(|term| self.view(*term)).collect()
    }

    fn of_combination(&mut self, id: TermId, combination: &Combination) -> Result<View, LoadError> {
        let members = self.views(&combination.members)?;
        Ok(match combination.fit {
            Fit::All => merge::all(&mut self.terms, View::default(), members, id),
            Fit::Any => merge::either(&mut self.terms, members, false, id),
        })
    }

    fn of_subschema(&mut self, id: TermId) -> Result<View, LoadError> {
        let schema = self.terms.schema(id);
        if let Some(target) = reference_target(schema) {
            return self.of_reference(id, schema, target);
        }
        let own = own_view::read(&mut self.terms, id);
        let parts = self.branches(id, "allOf")?;
        let mut view = merge::all(&mut self.terms, own, parts, id);
        for keyword in ["anyOf", "oneOf"] {
            let branches = self.branches(id, keyword)?;
            if !branches.is_empty() {
                let union = merge::either(&mut self.terms, branches, keyword == "oneOf", id);
                view = merge::both(&mut self.terms, view, union, id);
            }
        }
        Ok(view)
    }

    /// The views of the subschemas under a combinator.
    fn branches(&mut self, id: TermId, keyword: &str) -> Result<Vec<View>, LoadError> {
        let branches = self.terms.children(id, keyword);
        self.views(&branches)
    }

    /// Draft 7 ignores the siblings of `$ref`. `insertionOrder` is CloudFormation's, and still counts.
    fn of_reference(&mut self, id: TermId, schema: &Value, target: &str) -> Result<View, LoadError> {
        let target = self.terms.at(target.into());
        let mut view = self.view(target)?;
        if let Some(array) = &mut view.array
            && !array.unordered
            && own_view::is_unordered(schema)
        {
            *array = Rc::new(ArrayView { origin: id, unordered: true, ..ArrayView::clone(array) });
        }
        Ok(view)
    }
}
