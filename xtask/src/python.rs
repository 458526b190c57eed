//! The Python tools, each in a virtual environment of its own under the target folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use cfn_local::Bootstrap;
use serde_json::json;

use crate::shell::{self, Run};

/// An environment's name and its requirements.
pub struct Tools(&'static str, &'static str);

pub const CFN: Tools = Tools(
    "cfn",
    "cloudformation-cli==0.2.41 pytest<10 cloudformation-cli-python-plugin==2.1.10 cloudformation-cli-python-lib==2.1.20 awslambdaric==4.2.3",
);
pub const MOTO: Tools = Tools("moto", "moto[server]==5.2.7");
pub const SAM: Tools = Tools("sam", "aws-sam-cli==1.170.0");
const LINTERS: Tools = Tools("linters", "mypy ruff");

fn home() -> PathBuf {
    shell::target_dir().join("venvs")
}

/// pip would need minutes for what uv does in seconds.
pub fn uv() -> Result<Command> {
    let folder = home().join("uv");
    if !folder.join("bin/uv").exists() {
        shell::command("python3", ["-m", "venv"]).arg(&folder).run()?;
        shell::command(folder.join("bin/pip"), ["install", "--quiet", "uv"]).run()?;
    }
    Ok(shell::command(folder.join("bin/uv"), ["--quiet"]))
}

impl Tools {
    /// Installs what is missing, and returns the environment's `bin` folder.
    pub fn install(&self) -> Result<PathBuf> {
        let folder = home().join(self.0);
        uv()?
            .args(["venv", "--allow-existing", "--python"])
            .arg(home().join("uv/bin/python"))
            .arg(&folder)
            .run()?;
        uv()?
            .args(["pip", "install", "--compile-bytecode"])
            .args(self.1.split(' '))
            .env("VIRTUAL_ENV", &folder)
            .run()?;
        Ok(folder.join("bin"))
    }
}

pub fn script(name: &str) -> PathBuf {
    shell::repository().join("xtask/python").join(name)
}

pub fn lint() -> Result<()> {
    let (bin, config) = (LINTERS.install()?, "--config=plugin/pyproject.toml");
    let sources = ["plugin/src", "xtask/python", "bench/handlers.py"];
    shell::command(bin.join("ruff"), ["check", config, "."]).run()?;
    shell::command(bin.join("ruff"), ["format", "--check", config]).args(sources).run()?;
    shell::command(bin.join("mypy"), ["--config-file=plugin/pyproject.toml", sources[0]]).run()
}

/// Makes a project of AWS's Python plugin in `folder`, and returns the bootstrap that runs `handlers`.
pub fn peer_project(folder: &Path, schema: &Path, handlers: &Path) -> Result<Bootstrap> {
    let (bin, type_name) = (CFN.install()?, cfn_schema::Provider::load(schema)?.schema().type_name.clone());
    let package = type_name.to_lowercase().replace("::", "_");
    let (source, entrypoint) = (folder.join("src").join(&package), format!("{package}.handlers.resource"));
    fs::create_dir_all(&source)?;
    fs::copy(schema, folder.join(package.replace('_', "-") + ".json"))?;
    fs::copy(handlers, source.join("handlers.py"))?;
    let config = json!({
        "typeName": type_name, "language": "python311", "runtime": "python3.11", "entrypoint": entrypoint, "testEntrypoint": null,
        "settings": { "protocolVersion": "2.0.0" },
    });
    fs::write(folder.join(".rpdk-config"), config.to_string())?;
    shell::command(bin.join("cfn"), ["generate"]).current_dir(folder).read()?;
    Ok(Bootstrap::new(bin.join("python"))
        .args(["-m", "awslambdaric", &entrypoint])
        .current_dir(folder.join("src")))
}
