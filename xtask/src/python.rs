//! The Python tools, each in a virtual environment of its own under the target folder.
//!
//! Every version is pinned, and nothing is installed into the system's Python.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use cfn_local::Bootstrap;
use serde_json::json;

use crate::shell::{self, Run};

/// The name of an environment, and of its files in `xtask/python/requirements/`.
pub struct Tools(&'static str);

pub const CFN: Tools = Tools("cfn");
pub const MINISTACK: Tools = Tools("ministack");
pub const MOTO: Tools = Tools("moto");
pub const SAM: Tools = Tools("sam");
/// `cfn` with one of AWS's plugins, and not ours.
pub const STOCK: Tools = Tools("stock");
/// What builds the plugin's wheel.
pub const BUILD: Tools = Tools("build");
const LINTERS: Tools = Tools("linters");
const UV: Tools = Tools("uv");

/// The oldest Python that the pinned versions must suit.
const OLDEST_PYTHON: &str = "3.11";

fn home() -> PathBuf {
    shell::target_dir().join("venvs")
}

/// A command for uv, which installs the other tools: pip would need minutes for what it does in seconds.
/// uv itself is installed with pip, on first use.
pub fn uv() -> Result<Command> {
    let folder = home().join(UV.0);
    // A copy of the pins, so that uv is installed again when they change.
    let installed = folder.join("installed.txt");
    if fs::read(&installed).ok() != Some(fs::read(UV.pins())?) {
        shell::command("python3", ["-m", "venv"]).arg(&folder).run()?;
        shell::command(folder.join("bin/pip"), ["install", "--quiet", "--requirement"])
            .arg(UV.pins())
            .run()?;
        fs::copy(UV.pins(), installed)?;
    }
    Ok(shell::command(folder.join("bin/uv"), ["--quiet"]))
}

impl Tools {
    /// The file with the exact version of each tool and of each of its dependencies.
    pub fn pins(&self) -> PathBuf {
        script("requirements").join(self.0).with_extension("txt")
    }

    /// Installs what is missing, and returns the environment's `bin` folder.
    pub fn install(&self) -> Result<PathBuf> {
        let folder = home().join(self.0);
        uv()?
            .args(["venv", "--allow-existing", "--python"])
            .arg(home().join("uv/bin/python"))
            .arg(&folder)
            .run()?;
        // Not `sync`, which would remove our plugin from the environment of `cfn`.
        uv()?
            .args(["pip", "install", "--compile-bytecode", "--no-deps", "--requirements"])
            .arg(self.pins())
            .env("VIRTUAL_ENV", &folder)
            .run()?;
        Ok(folder.join("bin"))
    }
}

/// Resolves each `.in` file into its `.txt`. A pin that still fits stays as it is.
pub fn lock() -> Result<()> {
    for tools in [CFN, MINISTACK, MOTO, SAM, STOCK, BUILD, LINTERS, UV] {
        uv()?
            .args(["pip", "compile", "--universal", "--no-annotate", "--python-version", OLDEST_PYTHON])
            .args(["--custom-compile-command", "cargo xtask lock-python", "--output-file"])
            .args([tools.pins(), tools.pins().with_extension("in")])
            .run()?;
    }
    Ok(())
}

/// A file or folder in `xtask/python/`.
pub fn script(name: &str) -> PathBuf {
    shell::repository().join("xtask/python").join(name)
}

pub fn lint() -> Result<()> {
    let bin = LINTERS.install()?;
    let config = "--config=plugin/pyproject.toml";
    let plugin = "plugin/src";
    let formatted = [plugin, "xtask/python", "bench"];
    shell::command(bin.join("ruff"), ["check", config, "."]).run()?;
    shell::command(bin.join("ruff"), ["format", "--check", config]).args(formatted).run()?;
    shell::command(bin.join("mypy"), ["--config-file=plugin/pyproject.toml", plugin]).run()
}

/// Makes a project of AWS's Python plugin in `folder`, and returns the bootstrap that runs `handlers`.
pub fn peer_project(folder: &Path, schema: &Path, handlers: &Path) -> Result<Bootstrap> {
    let bin = CFN.install()?;
    let provider = cfn_schema::Provider::load(schema)?;
    let type_name = &provider.schema().type_name;
    let package = type_name.to_lowercase().replace("::", "_");
    let source = folder.join("src").join(&package);
    let entrypoint = format!("{package}.handlers.resource");

    fs::create_dir_all(&source)?;
    fs::copy(schema, folder.join(package.replace('_', "-") + ".json"))?;
    fs::copy(handlers, source.join("handlers.py"))?;
    let config = json!({
        "typeName": type_name,
        "language": "python311",
        "runtime": "python3.11",
        "entrypoint": entrypoint,
        "testEntrypoint": null,
        "settings": { "protocolVersion": "2.0.0" },
    });
    fs::write(folder.join(".rpdk-config"), config.to_string())?;
    shell::command(bin.join("cfn"), ["generate"]).current_dir(folder).read()?;
    Ok(Bootstrap::new(bin.join("python"))
        .args(["-m", "awslambdaric", &entrypoint])
        .current_dir(folder.join("src")))
}
