//! The flag `--custom`, which names the function behind a type of custom resource.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use cfn_local::Handler;
use cfn_local::custom::Function;

use crate::flags::NamedCommand;

#[derive(clap::Args)]
#[command(next_help_heading = "Handler")]
pub struct CustomArgs {
    /// Send the requests for a custom resource type, such as Custom::Seed, to this bootstrap, in any language
    ///
    /// COMMAND is split as for --type. Without this flag, Custom::Name goes to the project or the --type whose
    /// type name ends in ::Name.
    #[arg(long = "custom", value_name = "TYPE=COMMAND", value_parser = parse_custom)]
    customs: Vec<NamedCommand>,
}

fn parse_custom(text: &str) -> Result<NamedCommand> {
    NamedCommand::parse(text, "write TYPE=COMMAND")
}

impl CustomArgs {
    pub fn is_empty(&self) -> bool {
        self.customs.is_empty()
    }

    /// The function for each type name. None is started yet, and each may have `jobs` processes.
    pub fn functions(&self, timeout: Duration, jobs: u8) -> Result<BTreeMap<&str, Function>> {
        let mut functions = BTreeMap::new();
        for custom in &self.customs {
            let type_name = custom.name.as_str();
            let function =
                Function::new(Handler::process(custom.bootstrap(timeout).concurrency(jobs.into())));
            let earlier = functions.insert(type_name, function);
            ensure!(earlier.is_none(), "--custom is given twice for {type_name}");
        }
        Ok(functions)
    }
}
