//! The flags that `invoke`, `serve`, `test` and `stack` share to say which handlers run.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cfn_local::Bootstrap;
use cfn_schema::{Extension, HookSchema, Provider};

use crate::cargo::{Build, cargo};
use crate::flags::{NamedCommand, parse_seconds};
use crate::project::Project;
use crate::workspace::{Member, Selection, refuse_repeated_types};
use crate::{other_language, output};

fn parse_type(text: &str) -> Result<NamedCommand> {
    NamedCommand::parse(text, "write SCHEMA_FILE=COMMAND")
}

/// A resource type or a hook that a command runs: its schema, and the program that handles it.
pub struct Subject {
    schema: Extension,
    pub bootstrap: Bootstrap,
    /// The project whose inputs and type configuration it may have. They may hold secrets, so this is never
    /// the project of another type.
    pub project: Option<Project>,
    /// Whether it is here only because it shares a workspace with the current project.
    pub is_sibling: bool,
    /// Whether `--workspace` or `-p` has chosen it.
    pub is_selected: bool,
}

impl Subject {
    pub fn type_name(&self) -> &str {
        &self.provider().schema().type_name
    }

    pub fn provider(&self) -> &Provider {
        self.schema.provider()
    }

    pub fn hook(&self) -> Option<&HookSchema> {
        self.schema.hook()
    }
}

/// A type of the workspace that does not load or build.
pub struct BrokenType {
    /// The name of its crate, if its own cannot be read.
    pub name: String,
    pub cause: anyhow::Error,
    pub is_hook: bool,
}

impl BrokenType {
    pub fn of_member(member: &Member, cause: anyhow::Error) -> Self {
        Self { name: member.name.clone(), cause, is_hook: member.may_be_hook() }
    }

    /// Goes on without a sibling. A stack that needs its type is refused later, and the others still work.
    ///
    /// A hook cannot be left out, since everything would then pass unchecked.
    pub fn leave_out(self) -> Result<()> {
        let Self { name, cause, is_hook } = self;
        ensure!(!is_hook, "the hook {name} cannot run: {cause:#}. Mend it, or choose the types with -p");
        output::warning(format_args!("{name} is left out: {cause:#}"));
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Handler")]
pub struct HandlerArgs {
    /// Run this bootstrap, in any language, instead of the current project
    ///
    /// COMMAND is split into words as a shell would split it, but no shell runs it.
    #[arg(long = "type", value_name = "SCHEMA_FILE=COMMAND", value_parser = parse_type)]
    #[arg(conflicts_with_all = Selection::FLAGS)]
    types: Vec<NamedCommand>,
    /// Run this hook, in any language, instead of the project's or the workspace's; a stack takes several
    #[arg(long = "hook", value_name = "SCHEMA_FILE=COMMAND", value_parser = parse_type)]
    hooks: Vec<NamedCommand>,
    /// The Lambda function's timeout
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    pub timeout: Duration,
    #[command(flatten)]
    pub selection: Selection,
}

impl HandlerArgs {
    /// Whether a flag says which types to run.
    pub fn names_types(&self) -> bool {
        !self.types.is_empty() || self.selection.is_given()
    }

    pub fn names_hooks(&self) -> bool {
        !self.hooks.is_empty()
    }

    /// Whether the one type that would run is a hook. It builds nothing, and needs no project.
    pub fn is_hook(&self) -> bool {
        let is_hook_file =
            |spec: &NamedCommand| Extension::load(&spec.name).is_ok_and(|schema| schema.hook().is_some());
        let is_hook_project = || self.selection.projects().is_ok_and(|all| all.iter().all(Project::is_hook));
        self.names_hooks() || self.types.first().map_or_else(is_hook_project, is_hook_file)
    }

    /// The one type of a command that cannot run several.
    pub fn subject(&self) -> Result<Subject> {
        ensure!(self.types.len() <= 1, "this command takes one --type");
        let mut subjects = if self.names_hooks() {
            ensure!(
                self.hooks.len() == 1 && !self.names_types(),
                "this command takes one --hook, and no other type"
            );
            self.named_hooks()?
        } else {
            if self.selection.is_given() {
                ensure!(
                    self.selection.projects()?.len() == 1,
                    "this command takes one type: choose it with -p"
                );
            }
            self.subjects()?
        };
        subjects.pop().context("there is no type to run")
    }

    /// Each `--type`, or else each chosen project, which this builds.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        if self.types.is_empty() {
            return self.build(self.selection.projects()?, Vec::new());
        }
        self.types.iter().map(|spec| self.named(spec)).collect()
    }

    /// Each `--hook`.
    pub fn named_hooks(&self) -> Result<Vec<Subject>> {
        let mut subjects = Vec::new();
        for spec in &self.hooks {
            let subject = self.named(spec)?;
            ensure!(
                subject.hook().is_some(),
                "{} is not the schema of a hook; give it with --type",
                spec.name
            );
            subjects.push(subject);
        }
        Ok(subjects)
    }

    fn named(&self, spec: &NamedCommand) -> Result<Subject> {
        let schema = Extension::load(&spec.name)?;
        let project =
            Project::find().ok().filter(|current| current.type_name == schema.provider().schema().type_name);
        Ok(Subject {
            schema,
            bootstrap: spec.bootstrap(self.timeout),
            project,
            is_sibling: false,
            is_selected: false,
        })
    }

    /// Builds the types that `--workspace` or `-p` chooses. One that is broken stops no other.
    pub fn selected_subjects(&self) -> Result<(Vec<Subject>, Vec<BrokenType>)> {
        ensure!(!self.names_hooks(), "this command takes one --hook, and no other type");
        let mut broken = Vec::new();
        let mut projects = Vec::new();
        for member in self.selection.members()? {
            match member.open() {
                Ok(project) => projects.push(project),
                Err(cause) => broken.push(BrokenType::of_member(&member, cause)),
            }
        }
        refuse_repeated_types(&projects)?;

        let loaded = load_each(projects, &mut broken);
        let build = debug_build(&loaded)?;
        let subjects = self.each_built(loaded, &build, &mut broken);
        Ok((subjects, broken))
    }

    /// Makes one debug build of all these projects. Of the `siblings`, one that fails is [left out](BrokenType::leave_out).
    pub fn build(&self, projects: Vec<Project>, siblings: Vec<Project>) -> Result<Vec<Subject>> {
        // The schemas come first, so that a fault in one is reported without waiting for the build.
        let mut loaded = projects.iter().map(Loaded::new).collect::<Result<Vec<_>>>()?;
        let mut broken = Vec::new();
        loaded.extend(load_each(siblings, &mut broken));
        let build = debug_build(&loaded)?;
        let loaded_siblings = loaded.split_off(projects.len());
        let has_failed = !build.has_succeeded && !loaded.is_empty();
        ensure!(!has_failed || !loaded_siblings.is_empty(), "the project does not build");

        let mut subjects = Vec::new();
        for own in loaded {
            subjects.push(self.built(own, &build)?);
        }
        for sibling in self.each_built(loaded_siblings, &build, &mut broken) {
            subjects.push(Subject { is_sibling: true, ..sibling });
        }
        broken.into_iter().try_for_each(BrokenType::leave_out)?;
        Ok(subjects)
    }

    fn built(&self, Loaded { project, schema }: Loaded, build: &Build) -> Result<Subject> {
        Ok(Subject {
            schema,
            bootstrap: Bootstrap::new(build.handler_of(&project)?).timeout(self.timeout),
            project: Some(project),
            is_sibling: false,
            is_selected: self.selection.is_given(),
        })
    }

    /// The types whose handlers were built. The others are added to `broken`.
    fn each_built(&self, types: Vec<Loaded>, build: &Build, broken: &mut Vec<BrokenType>) -> Vec<Subject> {
        let mut subjects = Vec::new();
        for loaded in types {
            let name = loaded.project.type_name.clone();
            let is_hook = loaded.schema.hook().is_some();
            match self.built(loaded, build) {
                Ok(subject) => subjects.push(subject),
                Err(cause) => broken.push(BrokenType { name, cause, is_hook }),
            }
        }
        subjects
    }
}

/// A project that is ready to be built.
struct Loaded {
    project: Project,
    schema: Extension,
}

impl Loaded {
    fn new(project: &Project) -> Result<Self> {
        other_language::refuse(project)?;
        Ok(Self { project: project.clone(), schema: Extension::load(project.schema_path())? })
    }
}

/// The projects whose schemas load. The others are added to `broken`.
fn load_each(projects: Vec<Project>, broken: &mut Vec<BrokenType>) -> Vec<Loaded> {
    let mut types = Vec::new();
    for project in projects {
        match Loaded::new(&project) {
            Ok(loaded) => types.push(loaded),
            Err(cause) => {
                broken.push(BrokenType { is_hook: project.is_hook(), name: project.type_name, cause })
            }
        }
    }
    types
}

/// Builds as many of the types as compile.
fn debug_build(types: &[Loaded]) -> Result<Build> {
    if types.is_empty() {
        return Ok(Build::default());
    }
    let projects: Vec<_> = types.iter().map(|loaded| loaded.project.clone()).collect();
    let mut command = cargo();
    command.arg("build").args((projects.len() > 1).then_some("--keep-going"));
    Build::run(&mut command, &projects)
}
