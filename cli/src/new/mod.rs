//! `cargo cfn new`: writes a project into a folder.
//!
//! [`scaffold`] and [`hook`] say what the files hold. If any of them is there already, nothing at all is written.
//! Inside a cargo workspace, [`membership`] makes the project a member.

mod hook;
mod members;
mod membership;
mod repository;
mod runtime;
mod scaffold;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use cfn_schema::{Extension, Provider};

use crate::cargo::cargo;
use crate::configuration::has_required_settings;
use crate::output::{self, GOOD, PLAIN, paint};
use crate::project::TYPE_CONFIGURATION_FILE;
use crate::workspace::wrong_kind;
use membership::Root;
use runtime::Runtime;
use scaffold::{File, Inputs, RELEASE_PROFILE, Scaffold, WORKFLOW};

/// Start a project that builds at once; inside a cargo workspace, as a member of it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("origin").required(true).multiple(true))]
pub struct Args {
    /// The project's folder. It may exist, but no file in it is ever overwritten
    dir: PathBuf,
    /// Start from a small schema and working handlers
    #[arg(long, value_name = "Org::Svc::Res", group = "origin")]
    type_name: Option<String>,
    /// Start from an existing schema, with handlers to fill in
    #[arg(long, value_name = "FILE", group = "origin", conflicts_with = "type_name")]
    schema: Option<PathBuf>,
    /// Start a hook [default name: Example::Folder::Hook]. With --schema, the schema itself says that it is one
    #[arg(long, group = "origin")]
    hook: bool,
    /// Take the schemas of a hook's targets from here, as `cargo cfn targets --from` does
    #[arg(long, value_name = "DIR_ZIP_OR_URL")]
    target_schemas: Option<String>,
    /// Where the toolkit's crates come from; a URL may end in #REVISION [default: the source that this program was built from]
    #[arg(long, value_name = "PATH_OR_GIT_URL")]
    runtime: Option<String>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let extension = args.schema.as_ref().map(Extension::load).transpose()?;
    let provider = extension.as_ref().map(Extension::provider);
    let type_name = &match (provider, &args.type_name) {
        (Some(provider), _) => provider.schema().type_name.clone(),
        (None, Some(given)) => given.clone(),
        (None, None) => hook::name_after(&args.dir)?,
    };
    let existing_hook = extension.as_ref().and_then(Extension::hook);
    let is_hook = existing_hook.is_some() || (args.hook && extension.is_none());
    if !is_hook && (args.hook || args.target_schemas.is_some()) {
        return Err(wrong_kind(if args.hook { "--hook" } else { "--target-schemas" }, type_name));
    }
    // The name goes into file names and source code unescaped, so it must hold nothing else.
    ensure!(
        cfn_schema::is_type_name(type_name),
        "{type_name:?} is not a type name: write Organization::Service::Resource, each part 2 to 64 letters or digits"
    );
    let scaffold = Scaffold::new(type_name, is_hook);
    let root = Root::above(&args.dir)?;
    let mut runtime_of_root = None;
    if let Some(root) = &root {
        root.refuse_taken_names(&scaffold.crate_name(), type_name)?;
        runtime_of_root = root.runtime()?;
    }
    let runtime = match runtime_of_root {
        Some(runtime) => runtime,
        None => Runtime::locate(args.runtime.as_deref())?,
    };

    let has_transforms = provider.is_some_and(|provider| !provider.transforms().is_empty());
    let mut files = scaffold.common_files(scaffold.manifest(&runtime, root.as_ref(), has_transforms)?);
    let source = args.target_schemas.as_deref();
    files.extend(match (existing_hook, provider) {
        (Some(hook), _) => hook::files_for_schema(&scaffold, hook, source)?,
        (None, Some(provider)) => scaffold.files_for_schema(provider, &sample_inputs(provider))?,
        (None, None) if is_hook => hook::starter_files(&scaffold, source)?,
        (None, None) => scaffold.starter_files(),
    });
    // A made-up setting would replace a hook's default, and so change what it approves.
    let is_to_configure = existing_hook.is_none_or(|hook| has_required_settings(hook.provider().schema()));
    let configuration = provider.filter(|_| is_to_configure).and_then(cfn_local::sample_type_configuration);
    if let Some(skeleton) = &configuration {
        files.push(File::new(TYPE_CONFIGURATION_FILE, format!("{skeleton:#}\n")));
    }

    // The user's schema may already be where the project wants it. It then needs no copy, and is no conflict.
    if let Some(schema) = &args.schema {
        files.retain(|file| !is_same_file(schema, &args.dir.join(&file.name)));
        // The same goes for the targets and inputs beside a hook's schema.
        let is_in_place =
            |file: &File| is_same_file(&schema.with_file_name(&file.name), &args.dir.join(&file.name));
        files.retain(|file| !(is_hook && hook::is_copied(file) && is_in_place(file)));
    }
    let root_files = scaffold.root_files(&runtime)?;
    match &root {
        Some(root) => write_member(&args.dir, &files, root, &runtime)?,
        None => write_all(&args.dir, &files)?,
    }
    let root_folder = root.as_ref().map_or(&args.dir, |root| &root.folder);
    write_missing(root_folder, &root_files)?;
    update_lock_file(root_folder);
    if existing_hook.is_some() {
        format_source(&args.dir.join("src/main.rs"));
    }

    let created = paint(PLAIN, format_args!("{type_name} in {}", args.dir.display()));
    output::line(format_args!("{} {created}", paint(GOOD, "Created")));
    if root.as_ref().is_some_and(Root::has_toolkit) {
        output::line("It takes the toolkit from the workspace's dependencies.");
        if args.runtime.is_some() {
            output::warning("--runtime does not replace the toolkit that the workspace has");
        }
    } else {
        output::line(paint(PLAIN, format_args!("It takes the toolkit from {runtime}.")));
        if !runtime.is_git() {
            output::line(format_args!("{WORKFLOW} needs that path too. For CI, use --runtime GIT_URL."));
        }
    }
    if let Some(root) = &root {
        print_needs_of_root(root);
    }
    match provider {
        Some(_) if is_hook => output::line("Next: write the rules in src/main.rs, and fill in inputs/."),
        Some(_) => output::line("Next: write the handlers in src/main.rs."),
        None => output::line("Next: run `cargo cfn test` there."),
    }
    if configuration.is_some() {
        output::line(format_args!(
            "Fill in {TYPE_CONFIGURATION_FILE}, which git ignores. Local runs and `cargo test` use it."
        ));
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes the project's files, and lists it in the workspace.
fn write_member(folder: &Path, files: &[File], root: &Root, runtime: &Runtime) -> Result<()> {
    root.refuse_false_members(files)?;
    let manifest = root.manifest_path();
    let text = root.with_member(runtime).with_context(|| manifest.display().to_string())?;

    write_all(folder, files)?;
    fs::write(&manifest, text).with_context(|| format!("{} cannot be written", manifest.display()))
}

/// Cargo ignores a member's profiles, and the root's are not ours to change.
fn print_needs_of_root(root: &Root) {
    let manifest = root.manifest_path();
    let manifest = manifest.display();
    output::line(paint(PLAIN, format_args!("It is a member of the workspace in {manifest}.")));
    if root.lacks_resolver() {
        output::line(
            "Set resolver = \"3\" under [workspace] there, or the tests' features reach the handlers.",
        );
    }
    if !root.unwinds() {
        output::line(
            "The release profile there must have panic = \"unwind\". The rest of this makes a handler small:",
        );
        output::line(format_args!("\n{RELEASE_PROFILE}"));
    }
}

/// Adds the new crate to the lock file, if there is one, since `package` builds with `--locked`.
fn update_lock_file(root_folder: &Path) {
    if !root_folder.join("Cargo.lock").exists() {
        return;
    }
    let update = cargo().args(["update", "--workspace", "--quiet"]).current_dir(root_folder).status();
    if !update.is_ok_and(|status| status.success()) {
        output::warning(
            "cargo could not add the new crate to Cargo.lock. Mend what it reports above, \
             and run `cargo update --workspace` before `cargo cfn package`",
        );
    }
}

/// The layout of a hook's functions depends on the names of its targets. Without rustfmt it stays as it is.
fn format_source(file: &Path) {
    let _ = Command::new("rustfmt").args(["--edition", "2024", "--"]).arg(file).output();
}

/// Inputs that fit the schema, or else empty ones and a warning.
fn sample_inputs(provider: &Provider) -> Inputs {
    // The seed is fixed, so that one schema always gives the same project.
    const SEED: u64 = 1;
    match cfn_local::contract::sample_inputs(provider, SEED) {
        Ok((create, update)) => Inputs { create, update },
        Err(_) => {
            output::warning(
                "no valid inputs could be made up for this schema, so fill in those under inputs/",
            );
            Inputs { create: serde_json::json!({}), update: serde_json::json!({}) }
        }
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Writes the files, unless one of their names is taken.
fn write_all(folder: &Path, files: &[File]) -> Result<()> {
    let taken: Vec<_> =
        files.iter().filter(|file| is_taken(folder, file)).map(|file| file.name.as_str()).collect();
    ensure!(
        taken.is_empty(),
        "{} already has {}, so nothing was written. Choose another folder",
        folder.display(),
        taken.join(", ")
    );
    write_missing(folder, files)
}

/// Writes those of the files whose names are free.
fn write_missing(folder: &Path, files: &[File]) -> Result<()> {
    for file in files.iter().filter(|file| !is_taken(folder, file)) {
        let path = folder.join(&file.name);
        write_new(&path, &file.text).with_context(|| format!("{} cannot be written", path.display()))?;
    }
    Ok(())
}

fn is_taken(folder: &Path, file: &File) -> bool {
    // `symlink_metadata` also sees a link that leads nowhere, which `exists` would miss.
    folder.join(&file.name).symlink_metadata().is_ok()
}

/// Creates a file, with the folders above it. It fails rather than overwrite one.
fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::File::create_new(path)?.write_all(text.as_bytes())
}
