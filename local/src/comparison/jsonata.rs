//! Evaluates one JSONata expression, within limits. This is the only file that knows the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jsonata_core::Expression;
use jsonata_core::evaluator::EvaluatorOptions;
use serde_json::Value;

const MAX_MILLISECONDS: u64 = 1000;
const MAX_DEPTH: usize = 200;
const MAX_SEQUENCE: usize = 100_000;

/// The value of `expression` for `context`, which is `None` if it is undefined.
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
        let result =
            compiled.evaluate(&context.clone().into()).map_err(|error| without_values(&error.to_string()))?;
        Ok(if result.is_undefined() { None } else { Some(Value::from(&result)) })
    };
    // The suite has resources to delete, so a fault of the engine must not end the program.
    catch_unwind(AssertUnwindSafe(evaluation)).unwrap_or_else(|_| Err("the evaluator has failed".into()))
}

/// The engine's message may quote a secret, in a form that masking would not know. Only its code is safe.
fn without_values(message: &str) -> String {
    let is_code = |word: &&str| {
        word.len() == 5
            && word.starts_with(['D', 'S', 'T', 'U'])
            && word[1..].bytes().all(|byte| byte.is_ascii_digit())
    };
    // The code follows the kind of the error, and comes before any value.
    match message.split(": ").take(3).find(is_code) {
        Some(code) => format!("it fails for this value with JSONata's error {code}"),
        None => "it fails for this value".into(),
    }
}
