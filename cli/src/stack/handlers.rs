//! Finds the handlers, functions and hooks that a stack can call, and gives each its type configuration.
//!
//! Unless a flag names them, the handlers and the hooks are all those of the cargo workspace.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use cfn_stack::{Engine, Store};

use super::args::{Handlers, Manner};
use crate::output;
use crate::project::Project;
use crate::subject::{BrokenType, Subject};
use crate::workspace::{Member, Workspace, refuse_repeated_types};

/// What a command needs of its engine.
#[derive(Clone, Copy)]
pub struct Needs {
    /// Whether the stack mocks what has no handler, and invents the values that are not given.
    pub mocks_others: bool,
    /// Whether hooks may be asked. If not, the workspace's are not even built.
    pub asks_hooks: bool,
}

/// An engine with all that the flags and the workspace offer.
pub fn engine(store: Store, mut handlers: Handlers, manner: &Manner, needs: Needs) -> Result<Engine> {
    handlers.request.invents_references = needs.mocks_others;
    let functions = handlers.custom.functions(handlers.handler.timeout, manner.jobs)?;
    let settings = handlers.request.settings()?;
    let named_hooks = handlers.handler.named_hooks()?;
    let mut subjects = subjects(&handlers, needs)?;
    subjects.extend(named_hooks);
    for subject in &mut subjects {
        subject.bootstrap = subject.bootstrap.clone().concurrency(manner.jobs.into());
    }
    let function_names: Vec<_> = functions.keys().copied().collect();
    let configurations = handlers.request.configurations(&subjects, &function_names)?;

    let mut types = Vec::new();
    let mut hooks = Vec::new();
    let mut seen = HashSet::new();
    for subject in &subjects {
        let name = subject.type_name();
        let flag = if subject.hook().is_some() { "--hook" } else { "--type" };
        ensure!(seen.insert(name), "{flag} is given twice for {name}");
        if let Some(schema) = subject.hook() {
            hooks.push(handlers.request.hook(subject, schema, &configurations)?);
            continue;
        }
        match handlers.request.resource_type(subject, &configurations) {
            Ok(resource_type) => types.push(resource_type),
            Err(cause) if subject.is_sibling => {
                BrokenType { name: name.into(), cause, is_hook: false }.leave_out()?
            }
            Err(error) => return Err(error),
        }
    }

    let mut engine = Engine::new(store, types, settings)
        .strict(manner.strict)
        .jobs(manner.jobs.into())
        .show_all_logs(manner.logs);
    for (type_name, mut function) in functions {
        if let Some(configuration) = configurations.of_function(type_name) {
            function = function.with_type_configuration(configuration);
        }
        engine = engine.with_custom(type_name, function);
    }
    Ok(hooks.into_iter().fold(engine, Engine::with_hook))
}

/// All but those of `--hook`.
fn subjects(handlers: &Handlers, needs: Needs) -> Result<Vec<Subject>> {
    let handler = &handlers.handler;
    let takes_hooks = needs.asks_hooks && !handler.names_hooks();
    if handler.names_types() {
        let subjects = handler.subjects()?;
        if takes_hooks && handler.selection.is_given() {
            warn_of_other_hooks(&subjects)?;
        }
        return Ok(subjects);
    }

    // Where cargo finds no workspace, a build of the current project says why.
    let members = Workspace::around(Path::new(".")).map(|workspace| workspace.members).unwrap_or_default();
    let (mut projects, mut siblings) = match Project::find() {
        Ok(current) => with_siblings(current, members, takes_hooks)?,
        Err(_) if !members.is_empty() => {
            (members.iter().map(Member::open).collect::<Result<_>>()?, Vec::new())
        }
        // A stack of mocks, or one that is rolled back, needs no handler. So this is only a warning.
        Err(error) => {
            if handlers.custom.is_empty() && !needs.mocks_others {
                output::warning(format_args!("no handlers, since there is no --type and {error:#}"));
            }
            return Ok(Vec::new());
        }
    };
    for found in [&mut projects, &mut siblings] {
        found.retain(|project| takes_hooks || !project.is_hook());
    }
    refuse_repeated_types(&[projects.as_slice(), &siblings].concat())?;
    handler.build(projects, siblings)
}

/// To choose a type with `-p` must not switch the workspace's hooks off in silence.
fn warn_of_other_hooks(chosen: &[Subject]) -> Result<()> {
    for member in Workspace::around(Path::new("."))?.members.iter().filter(|member| member.may_be_hook()) {
        let mut projects = chosen.iter().filter_map(|subject| subject.project.as_ref());
        if !projects.any(|project| project.package.as_ref() == Some(&member.name)) {
            output::warning(format_args!("the hook {0} does not run; add -p {0} if it should", member.name));
        }
    }
    Ok(())
}

/// The current project, and the other types of its workspace if it is a member of one.
fn with_siblings(
    mut current: Project,
    mut members: Vec<Member>,
    takes_hooks: bool,
) -> Result<(Vec<Project>, Vec<Project>)> {
    let real_path = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
    let is_current = |member: &Member| real_path(&member.folder) == real_path(&current.root);
    let Some(place) = members.iter().position(is_current) else {
        return Ok((vec![current], Vec::new()));
    };
    current.package = Some(members.remove(place).name);

    let mut siblings = Vec::new();
    for member in members {
        match member.open() {
            Ok(sibling) => siblings.push(sibling),
            Err(_) if !takes_hooks && member.may_be_hook() => {}
            Err(cause) => BrokenType::of_member(&member, cause).leave_out()?,
        }
    }
    Ok((vec![current], siblings))
}
