//! The exports of the local stacks in the current folder, which fill the placeholders of inputs.

use std::collections::{BTreeMap, BTreeSet};

use cfn_local::Settings;
use cfn_schema::MASK;
use cfn_stack::{Stack, Store};

use crate::output;
use crate::stack::STATE_FOLDER;

/// The values by their names. One that cannot be trusted is left out with a warning, and the suite then asks
/// for it if the inputs need it.
pub fn of_local_stacks(settings: &Settings) -> BTreeMap<String, String> {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    for output in live_stacks(settings).into_iter().flat_map(|stack| stack.outputs) {
        if let Some(name) = output.export_name {
            values.entry(name).or_default().insert(output.output_value);
        }
    }

    let mut exports = BTreeMap::new();
    for (name, values) in values {
        match Vec::from_iter(values).as_slice() {
            [value] if !value.contains(MASK) => {
                exports.insert(name, value.clone());
            }
            [_] => output::warning(format_args!("the export {name} holds a secret, so it is not used")),
            _ => output::warning(format_args!("several stacks export {name}, so it is not used")),
        }
    }
    exports
}

/// An export is seen only in its own region and account.
fn live_stacks(settings: &Settings) -> Vec<Stack> {
    let store = Store::new(STATE_FOLDER);
    let summaries = store.list().unwrap_or_else(|error| {
        output::warning(format_args!("the exports of local stacks are not used: {error}"));
        Vec::new()
    });

    let home = format!(":{}:{}:stack/", settings.region, settings.account_id);
    let live =
        summaries.iter().filter(|stack| stack.deletion_time.is_none() && stack.stack_id.contains(&home));
    live.filter_map(|stack| store.describe(&stack.stack_id).ok()).collect()
}
