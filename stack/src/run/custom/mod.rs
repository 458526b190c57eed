//! Plays CloudFormation for custom resources.
//!
//! They differ from resources with a handler in three ways. There is no READ, so only a repeat of a request
//! can tell what became of it. The function decides on a replacement, by answering an Update with another id.
//! And an id means something to its function alone: many answer with a constant, so no claim is made on one.
//!
//! | Module | Job |
//! |---|---|
//! | `provision` | Brings one logical resource in line with its template |
//! | `create`, `update`, `delete` | One kind of request, and what its answer means for the stack |
//! | `exchange` | Saves a request, sends it, and masks what comes back |

mod create;
mod delete;
mod exchange;
mod provision;
mod update;

pub(super) use delete::{delete, obstacle_to_deleting, settle};
pub(super) use provision::provision;
