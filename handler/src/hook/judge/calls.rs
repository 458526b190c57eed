//! Runs the calls of one request, several at a time, and sums up their verdicts.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};

use crate::hook::Finding;
use crate::hook::functions::Call;
use crate::hook::protocol::Waiting;
use crate::hook::request::Subject;
use crate::{Error, Result};

/// How many functions may wait at once. A template has up to 500 resources, and 30 seconds for them all.
const AT_ONCE: usize = 16;

/// What the functions have said.
#[derive(Default)]
pub(in crate::hook) struct Judgement {
    pub findings: Vec<(Subject, Finding)>,
    /// The state of each call that wants another, by its key.
    pub states: BTreeMap<String, String>,
    /// The longest that any of those has asked for.
    pub delay: Duration,
    /// How many calls there are in all, with those that have passed.
    pub count: usize,
    /// What no function could see, each with the reason.
    pub unseen: Vec<(String, &'static str)>,
}

/// The calls that are yet to run.
pub(super) struct Calls {
    waiting: Waiting,
    due: Vec<(String, Subject, Call)>,
    judgement: Judgement,
}

impl Calls {
    pub fn new(waiting: Waiting) -> Self {
        Self { waiting, due: Vec::new(), judgement: Judgement::default() }
    }

    /// Adds a call, unless it has passed already. `start` takes its state.
    pub fn add(&mut self, subject: &Subject, pattern: &str, start: impl FnOnce(Option<String>) -> Call) {
        // The same request gives the same calls in the same order. Under a new release it may not, and then
        // some state finds no call.
        let key = format!("{} {} {pattern}", self.judgement.count, subject.logical_id);
        self.judgement.count += 1;
        let state = match &mut self.waiting {
            Waiting::None => None,
            Waiting::Foreign(state) => Some(state.clone()),
            Waiting::Some { states, .. } => match states.remove(&key) {
                None => return,
                state => state,
            },
        };
        self.due.push((key, subject.clone(), start(state)));
    }

    pub fn add_finding(&mut self, subject: &Subject, finding: Finding) {
        self.judgement.findings.push((subject.clone(), finding));
    }

    pub fn add_unseen(&mut self, name: &str, reason: &'static str) {
        self.judgement.unseen.push((name.into(), reason));
    }

    /// The first function that fails ends the run.
    pub async fn run(self) -> Result<Judgement> {
        let Self { waiting, due, mut judgement, .. } = self;
        // A function that a new release has added would otherwise count as one that has passed.
        if matches!(waiting, Waiting::Some { states, count } if !states.is_empty() || count != judgement.count)
        {
            let message = "The callback is from a release with other functions. Start the operation again";
            return Err(Error::internal(message));
        }

        let labelled =
            |(key, subject, call): (String, Subject, Call)| call.map(|verdict| (key, subject, verdict));
        let mut verdicts = stream::iter(Vec::from_iter(due.into_iter().map(labelled))).buffered(AT_ONCE);
        while let Some((key, subject, verdict)) = verdicts.next().await {
            let verdict =
                verdict.map_err(|error| error.within(format_args!("{subject} could not be checked")))?;
            if let Some(state) = verdict.state {
                judgement.states.insert(key, state);
                judgement.delay = judgement.delay.max(verdict.delay);
            }
            judgement.findings.extend(verdict.findings.into_iter().map(|finding| (subject.clone(), finding)));
        }

        // A resource is judged both as new and as updated where nothing says which it is.
        let mut said = HashSet::new();
        judgement.findings.retain(|(subject, finding)| said.insert(format!("{subject} {finding}")));
        Ok(judgement)
    }
}
