//! `cargo cfn validate` against AWS's `cfn validate`, on seeded mutations of our own schemas.
//!
//! The work is done in `xtask/python/validate/`, where `cfn` can judge them all without starting anew.

use anyhow::Result;

use super::Lab;
use crate::python;
use crate::shell::Run;

/// The two verdicts differ only as `differences.py` lists, and each difference there still occurs.
pub fn run(lab: &Lab) -> Result<()> {
    lab.command(lab.cfn.join("python"), "", &lab.folder("validate")?)
        .arg(python::script("validate/compare.py"))
        .arg(&lab.cli)
        .run()
}
