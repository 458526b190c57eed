//! The two checks of a CREATE that finds its name in use: by its own lost call, or by somebody else.

use super::early_end::{EarlyEnd, skip_unless};
use super::session::{Manner, Session};
use crate::{Action, ErrorCode, Status};

const REMEDIES: &str = "The remedies are in the toolkit's docs/steps.md#a-repeated-create.";

pub(super) async fn create_repeated(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.manner = Manner::Production;
    let repeated = session.create_with_lost_answers().await?;
    if let [own, other, ..] = &repeated.ids[..] {
        return Err(session.fail(&format!("The repeated CREATE made {own} beside {other}. {REMEDIES}")));
    }

    let last_event = &repeated.last_event;
    if last_event.failed_with(ErrorCode::AlreadyExists) {
        let message = format!(
            "It was the repeat of a CREATE call that answered {last_event}. No second resource was made, but \
             after a lost answer a stack would fail and leave the first behind. {REMEDIES}"
        );
        session.warn(&message, Vec::new());
        return Ok(());
    }

    let message =
        format!("With each call sent twice, CREATE should succeed, but answered {last_event}. {REMEDIES}");
    session.require(last_event.status() == Status::Success, &message)?;
    session.identified_model(Action::Create, last_event)?;
    Ok(())
}

pub(super) async fn create_taken_name(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    skip_unless(session.schema.is_identified(&session.inputs.create), "the inputs give no identifier")?;
    let created = session.create_like_production().await?;
    let id = session.schema.physical_id(&created).unwrap_or_default();

    let event = session.create_rival().await?;
    if event.status() == Status::Failed && session.named_in_progress.contains(&id) {
        let message = format!(
            "A CREATE from another stack named the existing {id} with IN_PROGRESS, and then answered {event}. \
             That stack's rollback may delete it. Look whether the name is taken before the first IN_PROGRESS. \
             {REMEDIES}"
        );
        session.warn(&message, Vec::new());
    }
    Ok(())
}
