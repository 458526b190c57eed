//! However a request is damaged, the answer is a valid ProgressEvent and never the runtime's own failure.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{answer, echo_router, sample};

/// Walks down to a random place, and removes it or puts an odd value there.
fn mutate(value: &mut Value, rng: &mut Rng) {
    let odd = json!([
        null, true, -1, 1e300, u64::MAX, "", "NaN", "1e999", "\u{0}é", "UPDATE",
        [], [null], [[{}]], {}, { "": {} }, { "Key": 1 },
    ]);
    match value {
        Value::Object(entries) if !entries.is_empty() && rng.u8(..8) > 0 => {
            let key = entries.keys().nth(rng.usize(..entries.len())).unwrap().clone();
            // Most of what can go wrong is inside these two.
            let key = ["requestData", "resourceProperties"]
                .into_iter()
                .find(|key| entries.contains_key(*key) && rng.bool())
                .map_or(key, String::from);
            if rng.u8(..10) == 0 {
                entries.remove(&key);
            } else {
                mutate(&mut entries[&key], rng);
            }
        }
        Value::Array(items) if !items.is_empty() && rng.u8(..4) > 0 => {
            let index = rng.usize(..items.len());
            mutate(&mut items[index], rng);
        }
        _ => *value = rng.choice(odd.as_array().unwrap()).unwrap().clone(),
    }
}

#[tokio::test]
async fn mutated_requests_always_get_a_progress_event() {
    let samples = [
        "create",
        "create-reinvoke",
        "update",
        "read",
        "delete",
        "list-next-token",
        "legacy-test-entrypoint",
    ]
    .map(sample);
    let router = echo_router();
    let mut rng = Rng::with_seed(1);
    let mut successes = 0;
    for _ in 0..5_000 {
        let mut request = rng.choice(&samples).unwrap().clone();
        for _ in 0..rng.u8(1..4) {
            mutate(&mut request, &mut rng);
        }
        let response = answer(&router, request.clone()).await;
        let message = response["message"].as_str().unwrap_or_default();
        assert!(
            !message.contains("panicked") && !message.contains("bug in cfn-handler"),
            "{request}\n{response}"
        );
        successes += usize::from(response["status"] == "SUCCESS");
    }
    assert!((1_000..4_500).contains(&successes), "the mutations are too wild or too tame: {successes}");
}
