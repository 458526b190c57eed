//! What the invocations of one Lambda process have to know of each other.
//!
//! Lambda sends one request at a time, but a task or a thread may outlive the invocation that started
//! it. Its lines must still be masked, and must not be delivered to somebody else's log group.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cfn_schema::Secrets;
use tokio::task;

use super::journal::{Journal, Writer};

/// How much a [`Recent`] takes in before it starts to forget.
const GENERATION_BYTES: usize = 128 << 10;
/// How many tasks are remembered with the invocation in which they first logged.
const MAX_TASKS: usize = 4096;

/// `None` until the first invocation, and always outside Lambda.
static PROCESS: Mutex<Option<Process>> = Mutex::new(None);

static AVOIDS_STANDARD_OUTPUT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static ONLY_PRINTS: Cell<bool> = const { Cell::new(false) };
}

/// Has all further lines printed to standard error, since a blocked thread may hold the lock of standard output.
pub(crate) fn avoid_standard_output() {
    AVOIDS_STANDARD_OUTPUT.store(true, Ordering::Relaxed);
}

/// Keeps the lines of the calling thread out of every log group.
#[cfg(feature = "delivery")]
pub(crate) fn only_print_on_this_thread() {
    ONLY_PRINTS.set(true);
}

/// Whose log an invocation writes. One process may serve several accounts in turn.
#[derive(PartialEq)]
pub(crate) struct Tenant {
    pub account_id: Option<String>,
    pub log_group: Option<String>,
}

struct Process {
    /// The journal of the latest invocation.
    latest: Arc<Journal>,
    /// The number of the latest invocation, from 0.
    number: u64,
    /// The task that runs the latest invocation.
    task: Option<task::Id>,
    /// `None` once the process has served more than one tenant.
    only_tenant: Option<Tenant>,
    /// For each task that has logged outside any span, the number of the invocation in which it first did.
    first_seen: HashMap<task::Id, u64>,
    /// The secrets of earlier requests.
    earlier: Recent,
    /// The secrets that handlers added. A fetched token is often kept for later invocations.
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
    /// The source of a line that is written now. `of_span` is the journal of the invocation in whose span
    /// it is written, if there is one.
    pub fn find(of_span: Option<Arc<Journal>>) -> Self {
        let mut secrets = Vec::from_iter(of_span.as_ref().map(|journal| journal.secrets()));
        let mut slot = process();
        let Some(process) = slot.as_mut() else {
            return Self { journal: of_span, secrets };
        };
        secrets.extend(process.added.generations());
        let is_of_latest = of_span.as_ref().is_some_and(|journal| Arc::ptr_eq(journal, &process.latest));
        if !is_of_latest {
            // Code that has outlived its invocation, or has no span, may hold the secrets of any request.
            secrets.push(process.latest.secrets());
            secrets.extend(process.earlier.generations());
        }
        let journal = match of_span {
            Some(journal) => Some(journal),
            None if !ONLY_PRINTS.get() && process.may_deliver_for_this_task() => Some(process.latest.clone()),
            None => None,
        };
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

    /// Prints a line that has been masked, and keeps it for delivery if it belongs to an invocation.
    pub fn write(&self, mut line: String, writer: Writer) {
        // One write for the line and its end, so that the lines of two threads cannot mix.
        line.push('\n');
        let _ = if AVOIDS_STANDARD_OUTPUT.load(Ordering::Relaxed) {
            std::io::stderr().write_all(line.as_bytes())
        } else {
            std::io::stdout().write_all(line.as_bytes())
        };
        line.pop();
        if let Some(journal) = &self.journal {
            journal.keep(line, writer);
        }
    }
}

impl Process {
    /// Whether a line that the calling task writes outside any span may go to the latest invocation's log.
    ///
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
        if self.only_tenant.is_none() {
            return false;
        }
        let first_seen = *self.first_seen.entry(task).or_insert(self.number);
        first_seen == self.number
    }
}
