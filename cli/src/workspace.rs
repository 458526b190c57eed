//! The resource types and hooks of a cargo workspace, and the flags that choose among them.
//!
//! A type is a member of the workspace that has a `.rpdk-config` beside its `Cargo.toml`. Cargo says who the
//! members are, so `members`, its globs and `exclude` mean what they mean to cargo.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cargo_metadata::MetadataCommand;
use toml_edit::DocumentMut;

use crate::project::{CONFIG_FILE, Project};

#[derive(clap::Args)]
#[command(next_help_heading = "Workspace")]
pub struct Selection {
    /// Take every resource type and hook of the cargo workspace
    #[arg(long)]
    workspace: bool,
    /// Take this type of the workspace, by its crate's name or its own; may be repeated
    #[arg(long = "package", short, value_name = "NAME", conflicts_with = "workspace")]
    packages: Vec<String>,
}

impl Selection {
    /// The flags' ids, for an argument that conflicts with them.
    pub const FLAGS: [&str; 2] = ["workspace", "packages"];

    /// Whether either flag is given. A command's JSON then has an entry for each type, even if there is one.
    pub fn is_given(&self) -> bool {
        self.workspace || !self.packages.is_empty()
    }

    pub fn is_whole_workspace(&self) -> bool {
        self.workspace
    }

    /// The flags again, each with a space before it, for a command that is printed.
    pub fn flags(&self, projects: &[Project]) -> String {
        if self.workspace {
            return " --workspace".into();
        }
        projects
            .iter()
            .filter_map(|project| project.package.as_ref())
            .map(|name| format!(" -p {name}"))
            .collect()
    }

    /// The chosen projects, sorted by their folders. Without a flag, that is the current project. Never empty.
    pub fn projects(&self) -> Result<Vec<Project>> {
        if !self.is_given() {
            return Ok(vec![Project::find()?]);
        }
        let projects = self.members()?.iter().map(Member::open).collect::<Result<Vec<_>>>()?;
        refuse_repeated_types(&projects)?;
        Ok(projects)
    }

    /// The chosen projects that are hooks, or those that are not, as `flag` needs them.
    ///
    /// `--workspace` leaves the others out. To choose one of them in any other way is an error.
    pub fn projects_for(&self, flag: &str, wants_hooks: bool) -> Result<Vec<Project>> {
        let is_wanted = |project: &Project| project.is_hook() == wants_hooks;
        let (wanted, others): (Vec<_>, Vec<_>) = self.projects()?.into_iter().partition(is_wanted);
        match others.first() {
            Some(other) if wanted.is_empty() || !self.workspace => Err(wrong_kind(flag, &other.type_name)),
            _ => Ok(wanted),
        }
    }

    /// The members that the flags choose, none of which has been opened yet.
    pub fn members(&self) -> Result<Vec<Member>> {
        let workspace = Workspace::around(Path::new("."))?;
        ensure!(
            !workspace.members.is_empty(),
            "no member of the workspace in {} has a {CONFIG_FILE}. Add a type with `cargo cfn new`",
            workspace.root.display()
        );
        if self.workspace { Ok(workspace.members) } else { workspace.named(&self.packages) }
    }
}

/// The error for `--custom` with a hook, or for `--lambda` with a resource type.
pub fn wrong_kind(flag: &str, type_name: &str) -> anyhow::Error {
    match flag {
        "--custom" => anyhow!("{type_name} is a hook. To deploy it without registration, use --lambda"),
        _ => anyhow!("{flag} is for hooks, and {type_name} is a resource type"),
    }
}

pub struct Workspace {
    /// The folder with the workspace's `Cargo.toml`.
    pub root: PathBuf,
    /// The members that are resource types, sorted by their folders.
    pub members: Vec<Member>,
    /// The names of all its crates, types or not.
    pub crates: Vec<String>,
}

#[derive(Clone)]
pub struct Member {
    /// The name of its crate.
    pub name: String,
    /// Relative to the current folder.
    pub folder: PathBuf,
    pub has_several_binaries: bool,
}

impl Workspace {
    /// The workspace that cargo would use in `folder`. A project by itself is a workspace of one.
    pub fn around(folder: &Path) -> Result<Self> {
        let metadata = MetadataCommand::new().current_dir(folder).no_deps().exec();
        let metadata = metadata.context("cargo cannot read the workspace")?;
        let here = std::env::current_dir()?;

        let mut members = Vec::new();
        for package in &metadata.packages {
            let folder = package.manifest_path.with_file_name("").into_std_path_buf();
            if folder.join(CONFIG_FILE).is_file() {
                let folder = pathdiff::diff_paths(&folder, &here).unwrap_or(folder);
                let has_several_binaries =
                    package.targets.iter().filter(|target| target.is_bin()).count() > 1;
                members.push(Member { name: package.name.to_string(), folder, has_several_binaries });
            }
        }
        members.sort_by(|one, other| one.folder.cmp(&other.folder));
        let crates = metadata.packages.iter().map(|package| package.name.to_string()).collect();
        Ok(Self { root: metadata.workspace_root.into(), members, crates })
    }

    /// The members that `-p` names, each once.
    fn named(&self, names: &[String]) -> Result<Vec<Member>> {
        for name in names {
            if !self.members.iter().any(|member| member.is_called(name)) {
                let known: Vec<_> = self.members.iter().map(|member| member.name.as_str()).collect();
                bail!("the workspace has no resource type {name}. It has {}", known.join(", "));
            }
        }
        let is_named = |member: &&Member| names.iter().any(|name| member.is_called(name));
        Ok(self.members.iter().filter(is_named).cloned().collect())
    }
}

impl Member {
    pub fn open(&self) -> Result<Project> {
        Ok(Project { package: Some(self.name.clone()), ..Project::open(self.folder.clone())? })
    }

    /// Whether its `.rpdk-config` seems to be that of a hook, even if it does not parse.
    pub fn may_be_hook(&self) -> bool {
        std::fs::read_to_string(self.folder.join(CONFIG_FILE)).map_or(true, |text| text.contains("HOOK"))
    }

    fn is_called(&self, name: &str) -> bool {
        self.name == name || self.open().is_ok_and(|project| project.type_name == name)
    }
}

/// Fails if two projects are of one type, as after copying a folder.
pub fn refuse_repeated_types(projects: &[Project]) -> Result<()> {
    for (index, project) in projects.iter().enumerate() {
        // Their files and packages have the name in lower case.
        let is_twin = |other: &&Project| other.type_name.eq_ignore_ascii_case(&project.type_name);
        if let Some(twin) = projects[..index].iter().find(is_twin) {
            bail!(
                "{} and {} both say {}. Rename one, or choose one with -p",
                twin.root.join(CONFIG_FILE).display(),
                project.root.join(CONFIG_FILE).display(),
                project.type_name
            );
        }
    }
    Ok(())
}

/// What `panic` is under `[profile.release]` in a workspace's manifest. Cargo ignores a member's profiles.
pub fn release_panic(manifest: &DocumentMut) -> Option<&str> {
    manifest.get("profile")?.get("release")?.get("panic")?.as_str()
}
