//! Refuses a command that an existing stack does not allow, whatever the template says.

use cfn_local::Settings;

use crate::error::Error;
use crate::stack_id::{home_of, name_of};
use crate::state::{StackState, Tree};
use crate::status::Status;

/// Refuses to deploy to a root stack that can only be deleted.
pub(crate) fn refuse_dead_end(tree: &Tree) -> Result<(), Error> {
    match tree.root_stack().map(|stack| stack.status) {
        Some(status @ (Status::RollbackComplete | Status::DeleteFailed)) => Err(Error::Conflict(format!(
            "Stack:{} is in {status} state and can not be updated. Delete it first.",
            tree.root
        ))),
        _ => Ok(()),
    }
}

/// Refuses settings that ask for another region or account than the stack's.
pub(crate) fn refuse_move(tree: &Tree, settings: &Settings) -> Result<(), Error> {
    let home = home_of(&tree.root);
    // A setting that has its default may just not have been given, so it asks for nothing.
    let defaults = Settings::default();
    let moves_region = settings.region != home.region && settings.region != defaults.region;
    let moves_account = settings.account_id != home.account && settings.account_id != defaults.account_id;
    if moves_region || moves_account {
        return Err(Error::Conflict(format!(
            "Stack:{} can not move to another region or account",
            tree.root
        )));
    }
    Ok(())
}

/// Refuses to deploy to any stack but the root.
pub(crate) fn refuse_all_but_root(tree: &Tree, stack: &StackState) -> Result<(), Error> {
    if stack.id == tree.root { Ok(()) } else { Err(nested_conflict(tree, stack)) }
}

/// Refuses to delete a stack that a parent holds. One that its parent has retained and let go may be deleted.
pub(crate) fn refuse_held_by_parent(tree: &Tree, stack: &StackState) -> Result<(), Error> {
    let mut held_stacks = tree.instances().filter_map(|(_, _, instance)| tree.nested(instance));
    if held_stacks.any(|held| held.id == stack.id) { Err(nested_conflict(tree, stack)) } else { Ok(()) }
}

fn nested_conflict(tree: &Tree, stack: &StackState) -> Error {
    Error::Conflict(format!(
        "Stack:{} is nested; change it through its root stack, {}",
        stack.id,
        name_of(&tree.root)
    ))
}
