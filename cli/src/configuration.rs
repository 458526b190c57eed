//! Holds a file with a type configuration to the schemas of the types that get it, before any of them runs.

use std::path::Path;

use anyhow::{Result, anyhow};
use cfn_local::check_type_configuration;
use cfn_schema::Provider;
use serde_json::Value;

use crate::output;
use crate::project::read_value;

/// The configuration in a file that is for this type alone.
pub fn read_for(file: &Path, provider: &Provider) -> Result<Value> {
    let configuration = read_value(file)?;
    check(file, provider, &configuration)?;
    Ok(configuration)
}

/// Checks the content of a file that several types get. Each may find keys in it that are meant for another.
///
/// With `has_functions`, a key that no type declares may be meant for one of those, and is only warned of.
pub fn check_shared(file: &Path, shared: &Value, providers: &[&Provider], has_functions: bool) -> Result<()> {
    let is_declared_by_any = |key: &str| providers.iter().any(|provider| declares(provider, key));

    for provider in providers.iter().filter(|provider| provider.schema().configuration.is_some()) {
        let mut own = shared.clone();
        if let Some(entries) = own.as_object_mut() {
            entries.retain(|key, _| declares(provider, key) || !is_declared_by_any(key));
            if has_functions {
                for key in entries.keys().filter(|key| !declares(provider, key)) {
                    let type_name = &provider.schema().type_name;
                    output::warning(format_args!("{}: {type_name} has no setting {key}", file.display()));
                }
                entries.retain(|key, _| declares(provider, key));
            }
        }
        check(file, provider, &own)?;
    }
    Ok(())
}

fn declares(provider: &Provider, key: &str) -> bool {
    let schema = provider.schema();
    schema.configuration.is_some_and(|shape| schema[shape].field(key).is_some())
}

fn check(file: &Path, provider: &Provider, configuration: &Value) -> Result<()> {
    check_type_configuration(provider, configuration).map_err(|fault| anyhow!("{}: {fault}", file.display()))
}
