//! Generates the models of the shelf, of each case and of seeded random schemas.

mod key_order;
mod random_schema;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::{Value, json};

const RANDOM_SCHEMAS: u64 = 60;
const RANDOM_TARGETS: u64 = 20;

fn main() -> Result<(), Box<dyn Error>> {
    for resource in ["locker", "shelf", "slot"] {
        cfn_codegen::compile(format!("example-storage-{resource}.json"))?;
    }
    for release in ["first", "second"] {
        cfn_codegen::compile(format!("releases/{release}-release.json"))?;
    }
    compile_sharing()?;
    cfn_codegen::compile("hooks/example-queue-guard.json")?;
    println!("cargo:rerun-if-changed=cases");
    let mut cases = Vec::new();
    for path in files_in("cases")? {
        let name = path.file_stem().ok_or("a case has no name")?.to_string_lossy().into_owned();
        let mut case: Value = serde_json::from_slice(&fs::read(&path)?)?;
        cases.push((name, case["schema"].take()));
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write_modules(&out, "cases", cases)?;
    let random = (0..RANDOM_SCHEMAS).map(|seed| (format!("random-{seed}"), random_schema::generate(seed)));
    write_modules(&out, "random", random)?;

    println!("cargo:rerun-if-changed=fixtures");
    let backwards = out.join("backwards");
    for file in files_in("fixtures/shared")? {
        key_order::copy_backwards(&file, &backwards.join("shared"))?;
    }
    let random = (0..RANDOM_SCHEMAS).map(|seed| out.join(format!("random-{seed}.json")));
    for schema in files_in("fixtures")?.into_iter().chain(random) {
        key_order::generate_backwards(&schema, &backwards)?;
    }
    compile_hook_of_hazards(&out)
}

/// A hook whose targets are the fixtures and some of the random schemas. That it compiles is the test.
fn compile_hook_of_hazards(out: &Path) -> Result<(), Box<dyn Error>> {
    let folder = out.join("hook/target-schemas");
    fs::create_dir_all(&folder)?;
    let mut schemas = files_in("fixtures")?;
    schemas.sort();
    schemas.extend((0..RANDOM_TARGETS).map(|seed| out.join(format!("random-{seed}.json"))));
    for (index, schema) in schemas.iter().enumerate() {
        let mut document = cfn_schema::Provider::load(schema)?.document().clone();
        document["typeName"] = format!("Test::Hazard::Target{index}").into();
        fs::write(folder.join(format!("{index}.json")), document.to_string())?;
    }

    let hook = out.join("hook/hook.json");
    fs::write(&hook, json!({ "typeName": "Test::Hazard::Hook", "typeConfiguration": {} }).to_string())?;
    Ok(fs::write(out.join("hazard-hook.rs"), cfn_codegen::generate(hook)?)?)
}

/// Two types that share the definitions of one file, which in turn shares those of another.
fn compile_sharing() -> Result<(), cfn_codegen::Error> {
    let mut config = cfn_codegen::Config::new();
    config.shared_definitions("sharing/base.json", "::cfn_tests::base");
    config.compile_definitions("sharing/base.json")?;
    config.compile_definitions("sharing/common.json")?;
    config.shared_definitions("sharing/common.json", "crate::sharing::common");
    config.compile("sharing/alarm.json")?;
    config.compile("sharing/probe.json")
}

fn files_in(folder: &str) -> io::Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    Ok(files)
}

/// Writes `{group}.rs`: a module for each schema, and one call of `each!` that names them all.
fn write_modules(
    out: &Path,
    group: &str,
    schemas: impl IntoIterator<Item = (String, Value)>,
) -> Result<(), Box<dyn Error>> {
    let mut modules = String::new();
    let mut entries = String::new();
    for (name, schema) in schemas {
        let file = out.join(format!("{name}.json"));
        let module = name.replace('-', "_");
        fs::write(&file, format!("{schema:#}"))?;
        writeln!(modules, "mod {module} {{\n{}}}", cfn_codegen::generate(file)?)?;
        write!(entries, "{module} {name:?}, ")?;
    }
    Ok(fs::write(out.join(format!("{group}.rs")), format!("{modules}each! {{ {entries} }}\n"))?)
}
