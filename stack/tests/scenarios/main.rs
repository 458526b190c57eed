//! Whole commands against a pretended service.

mod checks;
mod custom;
mod diff;
mod drift;
mod exports;
mod failures;
mod growth;
mod hooks;
mod import;
mod jobs;
#[path = "../killable/mod.rs"]
mod killable;
mod lifecycle;
mod mocks;
mod outside;
#[path = "../../../local/tests/hooks/plain.rs"]
mod plain_hook;
mod safety;
mod secrets;
mod state;
mod templates;
mod transforms;
mod warnings;
mod world;
