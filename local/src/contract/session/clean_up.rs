//! Deletes what a check made, however the check has ended.
//!
//! No interruption stops this. A resource whose DELETE fails is reported, unless READ shows that it is gone.

use serde_json::Value;
use tokio::sync::watch;

use super::Session;
use super::claims::Presence;
use super::ledger::Ledger;
use crate::contract::early_end::EarlyEnd;
use crate::{Action, ErrorCode, Status};

impl Session<'_> {
    /// Deletes what the check made, and returns a line for each resource that may be left.
    pub async fn clean_up(mut self) -> Vec<String> {
        self.ignore_interruptions();
        self.restarts_before_callbacks = false;

        let ledger = std::mem::replace(&mut self.ledger, Ledger::new(self.schema));
        let mut left_behind = ledger.doubtful;
        // What the check itself deleted is deleted again, since that DELETE may only have claimed to work.
        for (id, model) in ledger.made {
            if let Err(reason) = self.remove(&model).await
                && self.presence(&model).await != Presence::Absent
            {
                left_behind.push(format!("{id}: {reason}"));
            }
        }
        for (doubt, model) in ledger.suspects {
            if self.presence(&model).await != Presence::Absent {
                left_behind.push(doubt);
            }
        }
        left_behind
    }

    /// Lets all further operations run to their end.
    fn ignore_interruptions(&mut self) {
        let (_, never_interrupted) = watch::channel(false);
        self.interrupted = never_interrupted;
    }

    /// Sends DELETE the whole model, so that it also works for a handler that needs more than the identifier.
    async fn remove(&mut self, model: &Value) -> Result<(), String> {
        match self.finish(self.operation(Action::Delete, model)).await {
            Ok(event) if event.status() == Status::Success || event.code() == Some(ErrorCode::NotFound) => {
                Ok(())
            }
            Ok(event) => Err(format!("DELETE answered {event}")),
            Err(EarlyEnd::Failed(failure)) => Err(failure.message),
            Err(EarlyEnd::Skipped(_) | EarlyEnd::Interrupted) => Err("DELETE did not end".into()),
        }
    }
}
