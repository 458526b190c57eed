//! What the invocations of one Lambda process have to know of each other.
//!
//! Lambda sends one request at a time, but a task or a thread may outlive the invocation that started
//! it. Its lines must still be masked, and must not be delivered to somebody else's log group.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cfn_schema::Secrets;
use tokio::task;

use super::Journal;

/// How much a [`Recent`] takes in before it starts to forget.
const GENERATION_BYTES: usize = 128 << 10;
/// How many tasks are remembered with the invocation in which they first logged.
const MAX_TASKS: usize = 4096;

/// `None` until the first invocation, and always under `Router::handle`.
static PROCESS: Mutex<Option<Process>> = Mutex::new(None);

/// Whose log an invocation writes: the account and the log group.
pub(crate) type Tenant = (Option<String>, Option<String>);

struct Process {
    /// The journal of the latest invocation, with its number and the task that runs it.
    latest: Arc<Journal>,
    number: u64,
    task: Option<task::Id>,
    /// `None` once the process has served more than one.
    only_tenant: Option<Tenant>,
    first_seen: HashMap<task::Id, u64>,
    /// The secrets of earlier requests.
    earlier: Recent,
    /// Those that handlers added. A fetched token is often kept for later invocations.
    added: Recent,
}

/// Secrets in two generations, so that the oldest are forgotten and memory stays flat.
#[derive(Clone, Default)]
struct Recent {
    old: Arc<Secrets>,
    young: Arc<Secrets>,
}

impl Recent {
    fn include(&mut self, secrets: &Secrets) {
        if self.young.size() > GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
        }
        Arc::make_mut(&mut self.young).include(secrets);
    }

    fn generations(&self) -> [Arc<Secrets>; 2] {
        [self.old.clone(), self.young.clone()]
    }
}

fn process() -> MutexGuard<'static, Option<Process>> {
    PROCESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes `journal` that of the latest invocation, which the calling task runs.
pub(super) fn begin(journal: &Arc<Journal>, tenant: Tenant) {
    let mut slot = process();
    let Some(process) = slot.as_mut() else {
        *slot = Some(Process {
            latest: journal.clone(),
            number: 0,
            task: task::try_id(),
            only_tenant: Some(tenant),
            first_seen: HashMap::new(),
            earlier: Recent::default(),
            added: Recent::default(),
        });
        return;
    };
    let finished = std::mem::replace(&mut process.latest, journal.clone());
    process.earlier.include(&finished.secrets());
    process.number += 1;
    process.task = task::try_id();
    process.only_tenant.take_if(|only| *only != tenant);
}

/// Keeps a secret that a handler added for the invocations to come.
pub(super) fn remember(secrets: &Secrets) {
    if let Some(process) = process().as_mut() {
        process.added.include(secrets);
    }
}

/// Where a line comes from, which decides how it is masked and where it is delivered.
pub(super) struct Source {
    /// `None` if the line belongs to no invocation.
    journal: Option<Arc<Journal>>,
    /// All that is masked in the line.
    secrets: Vec<Arc<Secrets>>,
}

impl Source {
    /// The source of a line that is written now, in the span of this invocation or else in none.
    pub fn find(of_span: Option<Arc<Journal>>) -> Self {
        let mut secrets = Vec::from_iter(of_span.as_ref().map(|journal| journal.secrets()));
        let mut slot = process();
        let Some(process) = slot.as_mut() else {
            return Self { journal: of_span, secrets };
        };
        secrets.extend(process.added.generations());
        if !of_span.as_ref().is_some_and(|journal| Arc::ptr_eq(journal, &process.latest)) {
            secrets.push(process.latest.secrets());
            secrets.extend(process.earlier.generations());
        }
        let journal = of_span.or_else(|| process.may_deliver_for_this_task().then(|| process.latest.clone()));
        Self { journal, secrets }
    }

    pub fn mask(&self, text: String) -> String {
        let sets: Vec<&Secrets> = self.secrets.iter().map(Arc::as_ref).collect();
        Secrets::mask_together(&sets, text)
    }

    /// The journal that is to keep the line for delivery.
    pub fn journal(&self) -> Option<&Journal> {
        self.journal.as_deref()
    }
}

impl Process {
    /// Nothing tells which invocation spawned a task that has no span. So its line is delivered only
    /// if no other log group could be the right one, and the task has not logged in an earlier invocation.
    fn may_deliver_for_this_task(&mut self) -> bool {
        let Some(task) = task::try_id() else { return false };
        if self.task == Some(task) {
            return true;
        }
        if self.first_seen.len() >= MAX_TASKS {
            self.first_seen.clear();
        }
        self.only_tenant.is_some() && *self.first_seen.entry(task).or_insert(self.number) == self.number
    }
}
