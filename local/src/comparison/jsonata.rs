//! Evaluates one JSONata expression, within limits. This is the only file that knows the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jsonata_core::Expression;
use jsonata_core::evaluator::EvaluatorOptions;
use serde_json::Value;

const MAX_MILLISECONDS: u64 = 1000;
const MAX_DEPTH: usize = 200;
const MAX_SEQUENCE: usize = 100_000;

/// The value of `expression` for `context`, which is `None` if it is undefined. The error is the engine's.
pub(super) fn evaluate(expression: &str, context: &Value) -> Result<Option<Value>, String> {
    let evaluation = || {
        let limits = EvaluatorOptions {
            timeout_ms: Some(MAX_MILLISECONDS),
            max_stack_depth: Some(MAX_DEPTH),
            max_sequence_length: Some(MAX_SEQUENCE),
            ..EvaluatorOptions::default()
        };
        let compiled =
            Expression::compile_with_options(expression, limits).map_err(|error| error.to_string())?;
        let result = compiled.evaluate(&context.clone().into()).map_err(|error| error.to_string())?;
        Ok(if result.is_undefined() { None } else { Some(Value::from(&result)) })
    };
    // The suite has resources to delete, so a fault of the engine must not end the program.
    catch_unwind(AssertUnwindSafe(evaluation)).unwrap_or_else(|_| Err("the evaluator has failed".into()))
}
