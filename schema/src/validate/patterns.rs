//! The patterns of the `javaPattern` keyword. Each is compiled once, and only when it meets a string.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;

use crate::{Pattern, PatternBudget};

/// The patterns of one schema by their translation.
#[derive(Clone, Debug, Default)]
pub(super) struct Patterns(Arc<Mutex<HashMap<Option<String>, LazyPattern>>>);

impl Patterns {
    /// The pattern for a value of the keyword.
    pub fn get(&self, pair: &Value) -> LazyPattern {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let translated = pair[1].as_str().map(str::to_owned);
        known.entry(translated).or_insert_with_key(|translated| LazyPattern::new(translated.clone())).clone()
    }
}

/// A pattern that is compiled when it first meets a string.
#[derive(Clone, Debug)]
pub(super) struct LazyPattern {
    /// `None` for a pattern that the loader had to skip.
    translated: Option<Arc<str>>,
    /// Boxed, since most are never compiled.
    compiled: Arc<OnceLock<Option<Box<Pattern>>>>,
}

impl LazyPattern {
    fn new(translated: Option<String>) -> Self {
        Self { translated: translated.map(Arc::from), compiled: Arc::default() }
    }

    /// `None` if the pattern cannot be compiled, or the budget has run out.
    pub fn search(&self, text: &str, budget: &mut PatternBudget) -> Option<bool> {
        let compile = || Pattern::from_translation(self.translated.as_ref()?).ok().map(Box::new);
        self.compiled.get_or_init(compile).as_ref()?.search(text, budget)
    }
}
