//! Makes the projects' packages, and returns what it made and what it found wrong.
//!
//! It prints nothing, though the cargo that it starts writes to standard error. The schemas are checked
//! before the slow build begins, and no package is written unless every check of every project has passed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cfn_schema::Extension;
use serde_json::Value;

use super::binary::{self, Glibc, Runtime};
use super::{archive, config, contents, release};
use crate::findings::{self, Finding};
use crate::project::{CONFIG_FILE, Project, custom_package_name, lambda_package_name, package_name};

/// What to make of each project.
pub struct Request {
    pub route: Route,
    /// Overrides the runtime in `.rpdk-config`.
    pub runtime: Option<Runtime>,
    /// An executable to take instead of building one.
    pub bootstrap: Option<PathBuf>,
    pub destination: Destination,
}

/// How the handler will reach CloudFormation.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// As a registered type.
    Registry,
    /// As the function behind a `Custom::` resource.
    Custom,
    /// As the function behind a Lambda hook.
    LambdaHook,
}

impl Route {
    /// What its zip is called unless the user says otherwise.
    fn package_name(self, type_name: &str) -> String {
        match self {
            Self::Registry => package_name(type_name),
            Self::Custom => custom_package_name(type_name),
            Self::LambdaHook => lambda_package_name(type_name),
        }
    }
}

pub enum Destination {
    /// The route's zip goes to this file, or else into the project under its usual name.
    Zip(Option<PathBuf>),
    /// Only `bootstrap` is written, into this folder.
    Unzipped(PathBuf),
}

/// What came of a [`Request`].
pub struct Outcome {
    /// The errors and warnings of the schemas, if they are meant for the registry.
    pub findings: Vec<Finding>,
    /// What is amiss with anything else, but stops no package.
    pub warnings: Vec<String>,
    /// One for each project; none if there is an error among the findings.
    pub packages: Vec<Package>,
}

/// The file that was written.
pub struct Package {
    pub type_name: String,
    pub file: PathBuf,
    /// In bytes.
    pub size: usize,
    pub runtime: Runtime,
    /// The version that the bootstrap needs; none if it is static.
    pub glibc: Option<Glibc>,
}

/// What is settled for a project before the build.
struct Plan<'p> {
    project: &'p Project,
    schema: Extension,
    runtime: Runtime,
    /// The `.rpdk-config` for the package, if that is the registry's zip.
    config: Option<Value>,
}

/// Faults of the schemas are in the [`Outcome`]. Any other failure is an `Err`.
pub fn package(projects: &[Project], request: &Request) -> Result<Outcome> {
    let findings: Vec<_> =
        projects.iter().flat_map(|project| check_schema(&project.schema_path(), request)).collect();
    let mut outcome = Outcome { findings, warnings: Vec::new(), packages: Vec::new() };
    if outcome.findings.iter().any(Finding::is_error) {
        return Ok(outcome);
    }

    let mut plans = Vec::new();
    for project in projects {
        plans.push(plan(project, request, &mut outcome.warnings)?);
    }
    let bootstraps = match &request.bootstrap {
        Some(file) => vec![fs::read(file).with_context(|| format!("{} cannot be read", file.display()))?],
        None => build(projects, request.route, &mut outcome.warnings)?,
    };

    let mut assembled = Vec::new();
    for (plan, bootstrap) in plans.iter().zip(bootstraps) {
        assembled.push(assemble(plan, request, bootstrap).context(plan.project.type_name.clone())?);
    }
    for (package, bytes) in assembled {
        let file = &package.file;
        write(file, &bytes).with_context(|| format!("{} cannot be written", file.display()))?;
        outcome.packages.push(package);
    }
    Ok(outcome)
}

/// What is wrong with the schema, by the rules that matter for this request.
fn check_schema(schema: &Path, request: &Request) -> Vec<Finding> {
    // The registry never sees the schema of a custom resource or a Lambda hook, so it only has to load.
    if request.route != Route::Registry {
        return Vec::new();
    }
    let mut findings = findings::of_schema(schema);
    // A bootstrap alone is for SAM to run locally, which it does under any name.
    if let Destination::Zip(_) = request.destination {
        findings.extend(findings::of_reserved_name(schema));
    }
    findings
}

fn plan<'p>(project: &'p Project, request: &Request, warnings: &mut Vec<String>) -> Result<Plan<'p>> {
    let schema = load_schema(project)?;
    let runtime = match (request.runtime, request.route) {
        (Some(runtime), _) => runtime,
        (None, Route::Registry) => config::runtime(project)?,
        // This is the runtime in the template.
        (None, Route::Custom | Route::LambdaHook) => Runtime::Al2023,
    };
    if runtime == Runtime::Al2 {
        warnings
            .push(format!("{}: Lambda has deprecated provided.al2; use provided.al2023", project.type_name));
    }

    let config = match (request.route, &request.destination) {
        (Route::Registry, Destination::Zip(_)) => Some(config::packaged(project, runtime, warnings)?),
        _ => None,
    };
    if let Some(hook) = schema.hook().filter(|_| config.is_some()) {
        warnings.extend(contents::warning_of_targets(hook)?);
    }
    Ok(Plan { project, schema, runtime, config })
}

/// Builds the handlers, and returns the bytes of each if they can serve the route.
fn build(projects: &[Project], route: Route, warnings: &mut Vec<String>) -> Result<Vec<Vec<u8>>> {
    let release = release::build(projects, warnings)?;
    ensure!(
        route != Route::Custom || !release.lacks_custom_feature,
        "this handler would never answer a custom resource: in Cargo.toml, give cfn-handler the feature `custom`"
    );
    Ok(release.executables)
}

/// Checks a bootstrap, and returns its package with the bytes that are still to be written.
fn assemble(plan: &Plan, request: &Request, bootstrap: Vec<u8>) -> Result<(Package, Vec<u8>)> {
    let Plan { project, schema, runtime, config } = plan;
    let glibc = binary::check(&bootstrap, *runtime)?;

    let file = match &request.destination {
        Destination::Unzipped(folder) => folder.join("bootstrap"),
        Destination::Zip(Some(file)) => file.clone(),
        Destination::Zip(None) => project.root.join(request.route.package_name(&project.type_name)),
    };
    let bytes = match (&request.destination, config) {
        (Destination::Unzipped(_), _) => bootstrap,
        (_, Some(config)) => archive::package(&contents::gather(project, schema, config, &bootstrap)?)?,
        (_, None) => archive::function(&bootstrap)?,
    };
    let type_name = project.type_name.clone();
    Ok((Package { type_name, file, size: bytes.len(), runtime: *runtime, glibc }, bytes))
}

/// The project's schema, which must be of the type and the kind that `.rpdk-config` names.
fn load_schema(project: &Project) -> Result<Extension> {
    let schema = Extension::load(project.schema_path())?;
    let declared = &schema.provider().schema().type_name;
    ensure!(
        *declared == project.type_name,
        "the schema is of {declared}, but {CONFIG_FILE} says {}; make them agree",
        project.type_name
    );
    let kind = if schema.hook().is_some() { "HOOK" } else { "RESOURCE" };
    ensure!(
        schema.hook().is_some() == project.is_hook(),
        "set `artifact_type` to \"{kind}\" in {}, as the schema of {declared} needs it",
        project.root.join(CONFIG_FILE).display()
    );
    Ok(schema)
}

/// Writes a file, with the folders above it. One that is named `bootstrap` is made executable.
fn write(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = Path::new(".").join(file).with_file_name("");
    fs::create_dir_all(folder)?;
    fs::write(file, bytes)?;

    #[cfg(unix)]
    if file.ends_with("bootstrap") {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(file, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Packages a static executable for a type whose `Count` has the given schema.
    fn package_with_count(root: &Path, count: serde_json::Value) -> Outcome {
        let project = Project {
            root: root.into(),
            type_name: "Test::Shop::Crate".into(),
            config: json!({ "settings": { "protocolVersion": "2.0.0" } }),
            package: None,
        };
        let schema = json!({
            "typeName": project.type_name,
            "description": "A crate.",
            "properties": { "Name": { "type": "string" }, "Count": count },
            "additionalProperties": false,
            "primaryIdentifier": ["/properties/Name"],
            "createOnlyProperties": ["/properties/Name"],
        });
        fs::write(project.schema_path(), schema.to_string()).unwrap();

        let mut elf_header = [0; 64];
        elf_header[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        elf_header[18] = 62; // The machine is x86-64.
        let program = root.join("program");
        fs::write(&program, elf_header).unwrap();

        let destination = Destination::Zip(Some(root.join("out.zip")));
        let request =
            Request { route: Route::Registry, runtime: None, bootstrap: Some(program), destination };
        package(&[project], &request).unwrap()
    }

    #[test]
    fn a_warning_comes_back_with_the_package() {
        let root = tempfile::tempdir().unwrap();
        let outcome = package_with_count(root.path(), json!({ "type": "integer", "default": "one" }));

        assert!(outcome.findings.iter().any(|finding| finding.painted().contains("/Count/default")));
        let package = &outcome.packages[0];
        assert_eq!(fs::read(&package.file).unwrap().len(), package.size);
    }

    #[test]
    fn an_error_comes_back_in_place_of_the_package() {
        let root = tempfile::tempdir().unwrap();
        let outcome = package_with_count(root.path(), json!({ "type": "int" }));

        assert!(outcome.findings.iter().any(Finding::is_error));
        assert!(outcome.packages.is_empty());
        assert!(!root.path().join("out.zip").exists());
    }
}
