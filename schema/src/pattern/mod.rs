//! Regular expressions in Java's dialect, which is CloudFormation's.
//!
//! A pattern with look-around or a long counted repeat is matched by backtracking, which can take
//! exponential time. So a search starts with few steps, and gets more only from a budget that all the
//! values of a request share.

#[cfg(feature = "load")]
pub(crate) mod java;

use std::collections::HashMap;
use std::sync::OnceLock;

use fancy_regex::{Expr, Regex, RegexBuilder};

/// The backtracking steps that every search may take. Ordinary values need far fewer.
const FREE_STEPS: usize = 500;
/// The steps of each further attempt. The engine does not say how many it took, so all are charged.
const RETRY_STEPS: [usize; 3] = [10_000, 100_000, 1_000_000];
/// What a budget holds for each size of retry. The sizes are counted apart, so a value that uses up the
/// largest leaves the smaller ones for other values.
const STEPS_PER_SIZE: usize = 2_000_000;
/// Where one step can read the rest of the text, it is charged once more for each so many bytes.
const BYTES_PER_STEP: usize = 256;

/// A compiled `java.util.regex` pattern.
///
/// ```
/// let pattern = cfn_schema::Pattern::new(r"^(?!aws:)\p{Graph}+$")?;
/// assert!(pattern.is_found_in("team:storage"));
/// assert!(!pattern.is_found_in("aws:storage"));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Limited to the free steps.
    first_attempt: Regex,
    /// The engine fixes its limit when it compiles, so each size of retry is compiled on first use.
    retries: [OnceLock<Option<Regex>>; RETRY_STEPS.len()],
}

/// The backtracking that several searches share, so that many values cost no more than a few.
///
/// It also remembers the costly searches, and so gives the same answer when one is repeated.
#[derive(Default)]
pub struct PatternBudget {
    /// The steps that have been charged, for each size of retry.
    spent: [usize; RETRY_STEPS.len()],
    /// The outcome for a translated pattern and a text.
    outcomes: HashMap<(String, String), Option<bool>>,
}

/// The texts are left out, since they may be secret.
impl std::fmt::Debug for PatternBudget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PatternBudget").field("spent", &self.spent).finish_non_exhaustive()
    }
}

/// Compiles a search that gives up after so many backtracking `steps`.
fn compile(translated: &str, steps: usize) -> Result<Regex, String> {
    RegexBuilder::new(translated).backtrack_limit(steps).build().map_err(|error| error.to_string())
}

/// Whether the engine may read much of the text without counting a step.
fn can_read_far(translated: &str) -> bool {
    let is_repeat = |part: &Expr| matches!(part, Expr::Repeat { hi: 2.., .. });
    let reads_far = |part: &Expr| match part {
        Expr::Repeat { hi, .. } => *hi == usize::MAX,
        Expr::LookAround(inner, _) | Expr::AtomicGroup(inner) => inner.has_descendant_or_self(is_repeat),
        _ => false,
    };
    let Ok(tree) = Expr::parse_tree(translated) else { return true };
    tree.expr.has_descendant_or_self(reads_far)
}

impl Pattern {
    /// Compiles a pattern, or says why that is not possible.
    #[cfg(feature = "load")]
    pub fn new(java: &str) -> Result<Self, String> {
        Self::from_translation(&java::translate(java)?)
    }

    /// Compiles a pattern that is already in fancy-regex's dialect.
    pub(crate) fn from_translation(translated: &str) -> Result<Self, String> {
        Ok(Self { first_attempt: compile(translated, FREE_STEPS)?, retries: Default::default() })
    }

    /// Whether it matches anywhere in `text`. A search that the engine gives up on is no proof of a
    /// mismatch, and counts as a match.
    ///
    /// Each call has a budget of its own. For many texts, use [`search`](Self::search).
    pub fn is_found_in(&self, text: &str) -> bool {
        self.search(text, &mut PatternBudget::default()).unwrap_or(true)
    }

    /// Whether it matches anywhere in `text`, or `None` if `budget` has too little left to find out.
    pub fn search(&self, text: &str, budget: &mut PatternBudget) -> Option<bool> {
        if let Ok(is_found) = self.first_attempt.is_match(text) {
            return Some(is_found);
        }
        let search = (self.first_attempt.as_str().to_owned(), text.to_owned());
        if let Some(known) = budget.outcomes.get(&search) {
            return *known;
        }
        let spent_before = budget.spent;
        let outcome = self.retry(text, budget);
        // Only searches that were paid for are remembered, so the budget limits this memory too.
        if budget.spent != spent_before {
            budget.outcomes.insert(search, outcome);
        }
        outcome
    }

    /// Searches again with each size of retry that `budget` can pay for, smallest first.
    fn retry(&self, text: &str, budget: &mut PatternBudget) -> Option<bool> {
        let translated = self.first_attempt.as_str();
        let price_of_step = if can_read_far(translated) { 1 + text.len() / BYTES_PER_STEP } else { 1 };
        for (size, steps) in RETRY_STEPS.into_iter().enumerate() {
            let price = steps.saturating_mul(price_of_step);
            if price > STEPS_PER_SIZE - budget.spent[size] {
                continue;
            }
            budget.spent[size] += price;
            let regex = self.retries[size].get_or_init(|| compile(translated, steps).ok()).as_ref()?;
            if let Ok(is_found) = regex.is_match(text) {
                return Some(is_found);
            }
        }
        None
    }
}
