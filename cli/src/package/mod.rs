//! `cargo cfn package`.

mod archive;
mod binary;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cfn_schema::Provider;
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::output::{self, GOOD, PLAIN, paint};
use crate::project::{CONFIG_FILE, Project, hyphenated};
use crate::validate;
use archive::Entries;
use binary::Runtime;

/// What the registry's own CLI and its Go plugin put in a package, besides the handler and the schema.
const EXTRAS: [&str; 6] = ["Cargo.lock", "Cargo.toml", "build.rs", "inputs", "overrides.json", "src"];

/// Build for Lambda, and write the zip that RegisterType takes
#[derive(clap::Args)]
pub struct Args {
    /// The Lambda runtime [default: the one in .rpdk-config]
    #[arg(long)]
    runtime: Option<Runtime>,
    /// Where to write the zip [default: org-svc-res.zip, after the type, in the project]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write only the checked `bootstrap`, into this folder, as `sam build` wants it
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    unzipped: Option<PathBuf>,
    /// Package this executable instead of building one
    #[arg(long, value_name = "FILE")]
    bootstrap: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// The schema as one file: as it was written, unless it refers to others.
pub fn schema_text(provider: &Provider) -> Result<String> {
    Ok(match provider.files() {
        [only] => fs::read_to_string(only)?.trim_start_matches('\u{feff}').into(),
        _ => format!("{:#}\n", provider.document()),
    })
}

pub fn run(args: Args) -> Result<bool> {
    let project = Project::find()?;
    let errors: Vec<_> =
        validate::findings(&project.schema_path()).into_iter().filter(validate::Finding::is_error).collect();
    errors.iter().for_each(|error| output::aside(error.painted()));
    ensure!(errors.is_empty(), "the registry would refuse this schema");
    let provider = Provider::load(project.schema_path())?;
    let declared = &provider.schema().type_name;
    ensure!(
        *declared == project.type_name,
        "the schema is of {declared}, but {CONFIG_FILE} says {}; make them agree",
        project.type_name
    );
    let runtime = match (args.runtime, project.config["runtime"].as_str()) {
        (Some(runtime), _) => runtime,
        (None, None) => Runtime::Al2023,
        (None, Some(name)) => Runtime::from_str(name, false).ok().with_context(|| {
            format!("the runtime {name} in {CONFIG_FILE} is not provided.al2023 or provided.al2")
        })?,
    };

    let bootstrap = match &args.bootstrap {
        Some(file) => fs::read(file).with_context(|| format!("{} cannot be read", file.display()))?,
        None => binary::build(&project)?,
    };
    let glibc = binary::check(&bootstrap, runtime)?;
    let (file, bytes) = match args.unzipped {
        Some(folder) => (folder.join("bootstrap"), bootstrap),
        None => {
            let file =
                args.output.unwrap_or_else(|| project.root.join(hyphenated(&project.type_name) + ".zip"));
            (file, archive::package(&contents(&project, &provider, runtime, &bootstrap)?)?)
        }
    };
    write(&file, &bytes).with_context(|| format!("{} cannot be written", file.display()))?;

    if args.json {
        output::json(
            &json!({ "file": file.to_string_lossy(), "bytes": bytes.len(), "runtime": runtime.name(), "glibc": glibc }),
        );
    } else {
        let summary =
            format!("{} ({:.1} MB) for {}", file.display(), bytes.len() as f64 / 1e6, runtime.name());
        output::line(format_args!("{} {}", paint(GOOD, "Wrote"), paint(PLAIN, summary)));
    }
    Ok(true)
}

fn contents(project: &Project, provider: &Provider, runtime: Runtime, bootstrap: &[u8]) -> Result<Entries> {
    let mut entries = Entries::new();
    for name in EXTRAS {
        archive::add_tree(&mut entries, &project.root, name)?;
    }
    let mut config = project.config.clone();
    config["runtime"] = runtime.name().into();
    // Without this, registration assumes a protocol that nothing speaks any more.
    ensure!(
        config["settings"]["protocolVersion"] == "2.0.0",
        "set settings.protocolVersion to \"2.0.0\" in {CONFIG_FILE}"
    );
    let mut add_json = |name: &str, json: &Value| entries.insert(name.into(), format!("{json:#}\n").into());
    add_json(CONFIG_FILE, &config);
    add_json(
        ".cfn_metadata.json",
        &json!({ "plugin-name": "rust", "plugin-tool-version": env!("CARGO_PKG_VERSION") }),
    );
    if let Some(mut configuration) =
        provider.document().get("typeConfiguration").filter(|schema| schema.is_object()).cloned()
    {
        configuration["typeName"] = project.type_name.as_str().into();
        configuration["definitions"] = provider.document().get("definitions").cloned().unwrap_or(json!({}));
        add_json("configuration-schema.json", &configuration);
    }
    entries.insert("schema.json".into(), schema_text(provider)?.into());
    entries.insert("handler.zip".into(), archive::handler(bootstrap)?);
    Ok(entries)
}

fn write(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(Path::new(".").join(file).with_file_name(""))?;
    fs::write(file, bytes)?;
    #[cfg(unix)]
    if file.ends_with("bootstrap") {
        fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}
