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
//! | `converge`, `nested`, `commit`, `clean_up` | A template: one pass over it, and what follows a good one |
//! | `provision`, `import`, `update`, `replace`, `stand_in`, `remove` | A logical resource |
//! | `create`, `sighting`, `mutation` | An operation on a physical resource |
//! | `custom` | A custom resource, logical and physical |
//! | `recorder`, `claims` | The journal, and the other stacks' journals |

mod claims;
mod clean_up;
mod commit;
mod converge;
mod create;
mod custom;
mod failure;
mod import;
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
mod update;
mod wanted;

pub(crate) use import::predict_imports;
pub(crate) use lifecycle::{delete, deploy, resume};
pub(crate) use parts::Run;
