//! Generates the models of `$BENCH_SCHEMA`, or of the benchmark's own schema.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-env-changed=BENCH_SCHEMA");
    // As in a new project, and for the floor too.
    if env::var("TARGET")? == "x86_64-unknown-linux-gnu" {
        println!("cargo:rustc-link-arg-bins=-no-pie");
    }
    let schema = env::var("BENCH_SCHEMA").unwrap_or("bench-compute-machine.json".into());
    println!("cargo:rerun-if-changed={schema}");
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("model.rs"), cfn_codegen::generate(schema)?)?)
}
