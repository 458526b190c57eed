//! The flag `--custom`, which names the function behind a type of custom resource.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cfn_local::custom::Function;
use cfn_local::{Bootstrap, Handler};

#[derive(clap::Args)]
#[command(next_help_heading = "Handler")]
pub struct CustomArgs {
    /// Send the requests for a custom resource type, such as Custom::Seed, to this bootstrap, in any language
    ///
    /// COMMAND is split as for --type. Without this flag, Custom::Name goes to the project or the --type whose
    /// type name ends in ::Name.
    #[arg(long = "custom", value_name = "TYPE=COMMAND", value_parser = parse_custom)]
    customs: Vec<CustomSpec>,
}

/// A type of custom resource, and the command that starts its function.
#[derive(Clone)]
struct CustomSpec {
    type_name: String,
    program: String,
    args: Vec<String>,
}

fn parse_custom(text: &str) -> Result<CustomSpec> {
    const USAGE: &str = "write TYPE=COMMAND";
    let (type_name, command) = text.split_once('=').context(USAGE)?;
    ensure!(!type_name.is_empty(), USAGE);

    let mut args = shlex::split(command).context("a quote in the command is not closed")?;
    ensure!(!args.is_empty(), USAGE);
    let program = args.remove(0);
    Ok(CustomSpec { type_name: type_name.into(), program, args })
}

impl CustomArgs {
    pub fn is_empty(&self) -> bool {
        self.customs.is_empty()
    }

    /// The function for each type name. None is started yet.
    pub fn functions(&self, timeout: Duration) -> Result<BTreeMap<&str, Function>> {
        let mut functions = BTreeMap::new();
        for CustomSpec { type_name, program, args } in &self.customs {
            let bootstrap = Bootstrap::new(program).args(args).timeout(timeout);
            let earlier = functions.insert(type_name.as_str(), Function::new(Handler::process(bootstrap)));
            ensure!(earlier.is_none(), "--custom is given twice for {type_name}");
        }
        Ok(functions)
    }
}
