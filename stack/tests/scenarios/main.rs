//! Whole commands against a pretended service.

mod checks;
mod custom;
mod diff;
mod drift;
mod failures;
mod import;
#[path = "../killable/mod.rs"]
mod killable;
mod lifecycle;
mod safety;
mod secrets;
mod state;
mod templates;
mod world;
