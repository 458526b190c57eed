//! Generates the models of the shelf, of each case and of seeded random schemas.

mod random_schema;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

const RANDOM_SCHEMAS: u64 = 60;

fn main() -> Result<(), Box<dyn Error>> {
    cfn_codegen::compile("example-storage-shelf.json")?;
    println!("cargo:rerun-if-changed=cases");
    let mut cases = Vec::new();
    for entry in fs::read_dir("cases")? {
        let path = entry?.path();
        let name = path.file_stem().ok_or("a case has no name")?.to_string_lossy().into_owned();
        cases.push((name, serde_json::from_slice::<Value>(&fs::read(&path)?)?["schema"].take()));
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write_modules(&out, "cases", cases)?;
    write_modules(
        &out,
        "random",
        (0..RANDOM_SCHEMAS).map(|seed| (format!("random-{seed}"), random_schema::generate(seed))),
    )
}

/// Writes `{group}.rs`: a module for each schema, and one call of `each!` that names them all.
fn write_modules(
    out: &Path,
    group: &str,
    schemas: impl IntoIterator<Item = (String, Value)>,
) -> Result<(), Box<dyn Error>> {
    let (mut modules, mut entries) = (String::new(), String::new());
    for (name, schema) in schemas {
        let (file, module) = (out.join(format!("{name}.json")), name.replace('-', "_"));
        fs::write(&file, format!("{schema:#}"))?;
        writeln!(modules, "mod {module} {{\n{}}}", cfn_codegen::generate(file)?)?;
        write!(entries, "{module} {name:?}, ")?;
    }
    Ok(fs::write(out.join(format!("{group}.rs")), format!("{modules}each! {{ {entries} }}\n"))?)
}
