//! Reads the values of flags that several commands have.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::Bootstrap;

/// A flag's value of the form `NAME=COMMAND`: what is served, and the command that starts its handler.
#[derive(Clone)]
pub struct NamedCommand {
    pub name: String,
    program: String,
    args: Vec<String>,
}

impl NamedCommand {
    /// `usage` is the error for a value that lacks a part.
    pub fn parse(text: &str, usage: &'static str) -> Result<Self> {
        let (name, command) = text.split_once('=').context(usage)?;
        let words = shlex::split(command).context("a quote in the command is not closed")?;
        let (program, args) = words.split_first().context(usage)?;
        ensure!(!name.is_empty(), usage);

        Ok(Self { name: name.into(), program: program.clone(), args: args.to_vec() })
    }

    pub fn bootstrap(&self, timeout: Duration) -> Bootstrap {
        Bootstrap::new(&self.program).args(&self.args).timeout(timeout)
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse()?;
    Ok(Duration::try_from_secs_f64(seconds)?)
}

/// Splits each argument of a repeated flag into its key and value.
///
/// This is not left to clap, whose error would quote the argument. Ours gives its position instead.
pub fn pairs<'a>(flag: &str, arguments: &'a [String]) -> Result<Vec<(&'a str, &'a str)>> {
    let mut pairs = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        match argument.split_once('=') {
            Some((key, value)) if !key.is_empty() => pairs.push((key, value)),
            _ => bail!("{flag} number {} is not of the form KEY=VALUE", index + 1),
        }
    }
    Ok(pairs)
}
