//! What users are told about stacks that exist.

mod describe;
mod queries;
mod shapes;

pub use shapes::{Output, Parameter, Stack, StackEvent, StackResource, StackSummary, Tag};
