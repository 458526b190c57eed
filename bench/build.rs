//! Generates the models of `$BENCH_SCHEMA`, or of the benchmark's own schema.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-env-changed=BENCH_SCHEMA");
    // A new project links this way. Both subjects do so too, or their cold starts would not compare.
    if env::var("TARGET")? == "x86_64-unknown-linux-gnu" {
        println!("cargo:rustc-link-arg-bins=-no-pie");
    }
    let schema = env::var("BENCH_SCHEMA").unwrap_or("bench-compute-machine.json".into());
    println!("cargo:rerun-if-changed={schema}");

    let source = cfn_codegen::generate(schema)?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("model.rs"), source)?;
    Ok(())
}
