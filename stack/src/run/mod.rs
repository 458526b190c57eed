//! Carries out a deployment or a deletion.
//!
//! There is one way forward: bring each resource in line with a template. A rollback does the same with the
//! earlier template, and the command after a kill does the same from wherever it stopped. That works because
//! every step is in the journal before its handler is called.
//!
//! From the top down:
//!
//! | Modules | Work on |
//! |---|---|
//! | `lifecycle` | The root stack: deploy, roll back, resume, delete |
//! | `converge`, `evaluation`, `nested`, `commit`, `clean_up`, `sweep` | A template: one pass over it, and what follows a good one |
//! | `turn`, `provision`, `import`, `update`, `replace`, `stand_in`, `remove` | A logical resource |
//! | `create`, `sighting`, `mutation` | An operation on a physical resource |
//! | `custom` | A custom resource, logical and physical |
//! | `hooks` | What must pass before a stack or a resource is touched |
//! | `recorder`, `claims` | The journal, and the other stacks' journals |
//! | `jobs`, `baton` | Several resources at a time |

mod baton;
mod claims;
mod clean_up;
mod commit;
mod converge;
mod create;
mod custom;
mod evaluation;
mod failure;
mod hooks;
mod import;
mod jobs;
mod lifecycle;
mod mutation;
mod nested;
mod parts;
mod provision;
mod recorder;
mod remove;
mod replace;
mod sighting;
mod stand_in;
mod sweep;
mod turn;
mod update;
mod wanted;

pub(crate) use import::predict_imports;
pub(crate) use lifecycle::{delete, deploy, resume};
pub(crate) use parts::Run;
