//! `cargo cfn new`.

mod runtime;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cfn_schema::Provider;

use crate::output::{self, GOOD, PLAIN, paint};
use crate::project::{CONFIG_FILE, TYPE_CONFIGURATION_FILE, hyphenated};
use runtime::Runtime;

/// Start a project that builds at once
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("origin").required(true))]
pub struct Args {
    /// The project's folder. It may exist, but no file in it is ever overwritten
    dir: PathBuf,
    /// Start from a small schema and working handlers
    #[arg(long, value_name = "Org::Svc::Res", group = "origin")]
    type_name: Option<String>,
    /// Start from an existing schema, with handlers to fill in
    #[arg(long, value_name = "FILE", group = "origin")]
    schema: Option<PathBuf>,
    /// Where the toolkit's crates come from [default: the source that this program was built from]
    #[arg(long, value_name = "PATH_OR_GIT_URL")]
    runtime: Option<String>,
}

type Files = Vec<(String, String)>;

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name, ".in"))
    };
}

fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let filled = values
        .iter()
        .fold(template.to_owned(), |text, (name, value)| text.replace(&format!("{{{{{name}}}}}"), value));
    filled.trim_end().to_owned() + "\n"
}

pub fn run(args: &Args) -> Result<bool> {
    let provider = args.schema.as_ref().map(Provider::load).transpose()?;
    let type_name = provider
        .as_ref()
        .map(|provider| &provider.schema().type_name)
        .or(args.type_name.as_ref())
        .context("no type name")?;
    // It goes into file names and source code.
    ensure!(
        cfn_schema::is_type_name(type_name),
        "{type_name:?} is not a type name: write Organization::Service::Resource, each part 2 to 64 letters or digits"
    );
    let (stem, runtime) = (hyphenated(type_name), Runtime::locate(args.runtime.as_deref())?);
    let names = [("type_name", type_name.as_str()), ("stem", &stem)];

    let mut files = common_files(&names, &stem, &runtime);
    files.extend(match &provider {
        Some(provider) => files_for_schema(provider, &names, &stem)?,
        None => starter_files(&names, &stem),
    });
    let is_configurable = provider.as_ref().is_some_and(|provider| provider.schema().configuration.is_some());
    files.extend(is_configurable.then(|| (TYPE_CONFIGURATION_FILE.into(), "{}\n".into())));
    // A schema that is already in its place is not in the way.
    let is_the_schema = |path: &Path| {
        args.schema.as_ref().is_some_and(|schema| schema.canonicalize().ok() == path.canonicalize().ok())
    };
    files.retain(|(name, _)| !is_the_schema(&args.dir.join(name)));
    write_all(&args.dir, &files)?;

    output::line(format_args!(
        "{} {}",
        paint(GOOD, "Created"),
        paint(PLAIN, format_args!("{type_name} in {}", args.dir.display()))
    ));
    output::line(paint(PLAIN, format_args!("It takes the toolkit from {runtime}.")));
    output::line(paint(
        PLAIN,
        if provider.is_some() {
            "Next: write the handlers in src/main.rs."
        } else {
            "Next: run `cargo cfn test` there."
        },
    ));
    if is_configurable {
        output::line(format_args!(
            "Local runs take the type configuration from {TYPE_CONFIGURATION_FILE}, which git ignores."
        ));
    }
    Ok(true)
}

fn common_files(names: &[(&str, &str)], stem: &str, runtime: &Runtime) -> Files {
    let crate_name =
        if stem.starts_with(|c: char| c.is_ascii_digit()) { format!("type-{stem}") } else { stem.into() };
    let [handler, codegen, local] = ["handler", "codegen", "local"].map(|part| runtime.dependency(part));
    let manifest = [
        ("crate", crate_name.as_str()),
        ("handler", &handler),
        ("codegen", &codegen),
        ("local", &local),
        ("patch", &runtime.patch()),
    ];
    let templates = [
        (CONFIG_FILE, template!("rpdk-config")),
        (".gitignore", template!("gitignore")),
        ("Makefile", template!("Makefile")),
        ("README.md", template!("README.md")),
        ("build.rs", template!("build.rs")),
        ("samconfig.toml", template!("samconfig.toml")),
        ("template.yml", template!("template.yml")),
    ];
    let mut files: Files = templates.map(|(name, template)| (name.into(), fill(template, names))).into();
    files.push(("Cargo.toml".into(), fill(template!("Cargo.toml"), &manifest)));
    files.extend(runtime.lock_file().map(|text| ("Cargo.lock".into(), text)));
    files
}

fn starter_files(names: &[(&str, &str)], stem: &str) -> Files {
    let parts = [
        ("modules", "\nmod service;\n"),
        ("imports", ""),
        ("ignore", ""),
        ("handlers", template!("starter_handlers.rs")),
    ];
    vec![
        (format!("{stem}.json"), fill(template!("schema.json"), names)),
        ("inputs/inputs_1_create.json".into(), template!("create.json").into()),
        ("inputs/inputs_1_update.json".into(), template!("update.json").into()),
        ("src/main.rs".into(), fill(template!("main.rs"), &[names, &parts].concat())),
        ("src/service.rs".into(), template!("service.rs").into()),
    ]
}

fn files_for_schema(provider: &Provider, names: &[(&str, &str)], stem: &str) -> Result<Files> {
    let ignore = "\n    #[ignore = \"until the handlers are written\"]";
    let parts = [
        ("modules", ""),
        ("imports", "Error, "),
        ("ignore", ignore),
        ("handlers", template!("blank_handlers.rs")),
    ];
    let (create, update) = cfn_local::contract::sample_inputs(provider, 1).unwrap_or_else(|_| {
        output::warning("no valid inputs could be made up for this schema, so fill in those under inputs/");
        (serde_json::json!({}), serde_json::json!({}))
    });
    Ok(vec![
        (format!("{stem}.json"), crate::package::schema_text(provider)?),
        ("inputs/inputs_1_create.json".into(), format!("{create:#}\n")),
        ("inputs/inputs_1_update.json".into(), format!("{update:#}\n")),
        ("src/main.rs".into(), fill(template!("main.rs"), &[names, &parts].concat())),
    ])
}

fn write_all(folder: &Path, files: &Files) -> Result<()> {
    let taken: Vec<_> = files
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect();
    ensure!(
        taken.is_empty(),
        "{} already has {}, so nothing was written. Choose another folder",
        folder.display(),
        taken.join(", ")
    );
    for (name, text) in files {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()));
        written.with_context(|| format!("{} cannot be written", path.display()))?;
    }
    Ok(())
}
