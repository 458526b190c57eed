//! Runs the contract suite on a hook.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cfn_local::Settings;
use cfn_local::contract::{HookSuite, Report};
use cfn_local::hook::Hook;

use super::files::UsualFiles;
use super::{Args, print_check};
use crate::subject::Subject;

const NEEDS_INPUTS: &str = "a hook's inputs cannot be made up, since only its author knows what should pass. \
    Write inputs/inputs_1_pre_create.json and inputs/inputs_1_invalid_pre_create.json, or name a folder with --inputs";

pub(super) async fn run_suite(
    args: &Args,
    subject: &Subject,
    hook: &Hook,
    settings: &Settings,
    exports: BTreeMap<String, String>,
) -> Result<Report> {
    // In a workspace, the seed is for the resource types.
    ensure!(args.seed.is_none() || args.handler.selection.is_given(), NEEDS_INPUTS);
    let files = UsualFiles::of(subject);
    let inputs = args.inputs.clone().or_else(|| files.inputs()).context(NEEDS_INPUTS)?;

    let mut suite = HookSuite::new(hook, inputs).settings(settings.clone());
    for (name, value) in exports {
        suite = suite.export(name, value);
    }
    for name in args.checks_for(subject, &args.only) {
        suite = suite.only(name);
    }
    for name in args.checks_for(subject, &args.skip) {
        suite = suite.skip(name);
    }
    if let Some(file) = files.skips() {
        suite = suite.skips_file(file);
    }
    if !args.json {
        suite = suite.observe(print_check);
    }
    Ok(suite.run().await?)
}
