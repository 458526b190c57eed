//! Sends a check's requests, and keeps the evidence of the last.

use super::answers;
use super::inputs::Case;
use crate::contract::Failure;
use crate::hook::{Answer, Call, Hook, Request, Style};
use crate::{Settings, Status};

/// A broken rule ends its check.
pub(super) type Outcome<T = ()> = Result<T, Box<Failure>>;

/// One check's way to the hook.
pub(super) struct Trial<'t> {
    pub hook: &'t Hook,
    pub settings: &'t Settings,
    /// The first thing that is amiss without failing the check.
    pub warning: Option<Failure>,
    /// The calls for the last request.
    calls: Vec<Call>,
}

impl<'t> Trial<'t> {
    pub fn new(hook: &'t Hook, settings: &'t Settings) -> Self {
        Self { hook, settings, warning: None, calls: Vec::new() }
    }

    /// The last answer to a case. `None` if the hook crashed or stalled, which a stack takes for a refusal.
    pub async fn send(&mut self, case: &Case, style: Style) -> Option<Answer> {
        let mut request = Request::new(case.action, &case.target_name, case.model.clone());
        request.style = style;
        self.calls.clear();
        request.run(self.hook, self.settings, |call| self.calls.push(call.clone())).await.ok()
    }

    /// Whether the hook lets a case through.
    pub async fn approves(&mut self, case: &Case, style: Style) -> bool {
        self.send(case, style).await.is_some_and(|answer| answer.status() == Status::Success)
    }

    /// The last answer to a case. Each answer on the way must be well formed.
    pub async fn ask(&mut self, case: &Case, style: Style) -> Outcome<Answer> {
        let last = self.send(case, style).await;
        let mut blemish = None;
        for call in &self.calls {
            let answer = call.outcome.as_ref().map_err(|fault| self.failure(format!("{case}: {fault}")))?;
            if let Some(fault) = answers::fault(answer) {
                return Err(self.failure(format!("{case}: {fault}")));
            }
            blemish = blemish.or(answers::blemish(call, answer));
        }
        if let Some(blemish) = blemish {
            self.warn(format!("{case}: {blemish}"));
        }
        last.ok_or_else(|| self.failure(format!("{case}: the hook never stopped answering IN_PROGRESS")))
    }

    /// The case must get the verdict that its file stands for. `how` says how it is sent, after a comma.
    pub async fn expect(&mut self, case: &Case, style: Style, how: &str) -> Outcome<Answer> {
        let answer = self.ask(case, style).await?;
        match (case.must_pass, answer.status()) {
            (true, Status::Failed) => Err(self.failure(format!("{case}{how} was refused: {answer}"))),
            (false, Status::Success) => Err(self.failure(format!("{case}{how} was approved"))),
            _ => Ok(answer),
        }
    }

    pub fn failure(&self, message: String) -> Box<Failure> {
        let last = self.calls.last();
        Box::new(Failure {
            message,
            differences: Vec::new(),
            request: last.map(|call| call.request.clone()),
            response: last.and_then(|call| Some(call.outcome.as_ref().ok()?.json().clone())),
            log: self.calls.iter().map(|call| call.log.as_str()).collect(),
        })
    }

    pub fn warn(&mut self, message: String) {
        let evidence = self.failure(message);
        self.warning.get_or_insert(*evidence);
    }

    /// Turns a failure into a warning, for a rule whose evidence is thin.
    pub fn only_warn<T>(&mut self, outcome: Outcome<T>) {
        if let Err(evidence) = outcome {
            self.warning.get_or_insert(*evidence);
        }
    }
}
