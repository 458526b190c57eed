//! The `javaPattern` keyword: its compiled patterns, and the budget of the request that is being checked.
//!
//! jsonschema and the examiner search through the same patterns and the same budget, so a costly search
//! is paid for once, and both get the same answer.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::{Keyword, ValidationError, ValidationOptions};
use serde_json::Value;

use crate::keywords::JAVA_PATTERN;
use crate::{Pattern, PatternBudget};

// jsonschema hands a keyword nothing but the value, so the budget cannot be passed as an argument. A check
// never leaves its thread, which makes it safe to keep the budget there.
thread_local! {
    static BUDGET: RefCell<Option<PatternBudget>> = const { RefCell::new(None) };
    static HAS_UNDECIDED: Cell<bool> = const { Cell::new(false) };
}

/// Until it is dropped, all searches on this thread share one budget.
pub(super) struct RequestBudget(());

impl RequestBudget {
    pub fn start() -> Self {
        Self(())
    }

    /// Whether a search so far has ended without an answer.
    pub fn has_undecided(&self) -> bool {
        HAS_UNDECIDED.get()
    }
}

impl Drop for RequestBudget {
    fn drop(&mut self) {
        BUDGET.set(None);
        HAS_UNDECIDED.set(false);
    }
}

/// The patterns of one schema by their translation, so that none is compiled twice.
#[derive(Clone, Debug, Default)]
pub(super) struct Patterns(Arc<Mutex<HashMap<Option<String>, LazyPattern>>>);

impl Patterns {
    /// The pattern for a value of the keyword.
    pub fn get(&self, pair: &Value) -> LazyPattern {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let translated = pair[1].as_str().map(str::to_owned);
        known.entry(translated).or_insert_with_key(|translated| LazyPattern::new(translated.clone())).clone()
    }

    /// How jsonschema is to compile constraints.
    pub fn options(&self) -> ValidationOptions<'static> {
        let patterns = self.clone();
        jsonschema::draft7::options()
            // Which formats CloudFormation checks is unknown, and we must not be stricter.
            .should_validate_formats(false)
            .with_keyword(JAVA_PATTERN, move |_, pair, _| Ok(Box::new(patterns.get(pair))))
    }
}

/// A pattern that is compiled when it first meets a string.
#[derive(Clone, Debug)]
pub(super) struct LazyPattern {
    /// `None` for a pattern that the loader had to skip.
    translated: Option<Arc<str>>,
    compiled: Arc<OnceLock<Option<Pattern>>>,
}

impl LazyPattern {
    fn new(translated: Option<String>) -> Self {
        Self { translated: translated.map(Arc::from), compiled: Arc::default() }
    }

    /// `None` if the pattern cannot be compiled, or the budget has run out.
    pub fn search(&self, text: &str) -> Option<bool> {
        let compiled =
            self.compiled.get_or_init(|| Pattern::from_translation(self.translated.as_ref()?).ok());
        let outcome = compiled.as_ref().and_then(|pattern| {
            BUDGET.with_borrow_mut(|budget| pattern.search(text, budget.get_or_insert_default()))
        });
        if outcome.is_none() {
            HAS_UNDECIDED.set(true);
        }
        outcome
    }
}

impl<'i> Keyword<'i> for LazyPattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            Ok(())
        } else {
            Err(ValidationError::custom("does not match the pattern"))
        }
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        let Some(text) = instance.as_str() else { return true };
        // jsonschema has no "undecided", so such a search counts as a match.
        self.search(text).unwrap_or(true)
    }
}
