//! Works out from the command line which releases to compare.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::git::Revision;
use super::history::History;
use super::release::Release;
use super::{Args, unpack};
use crate::project::Project;
use crate::workspace::Workspace;

/// The releases of one type.
pub enum Releases {
    Both { old: Box<Release>, new: Box<Release> },
    OnlyNew(Box<Release>),
    OnlyOld(Box<Release>),
}

/// What OLD stands for.
enum Baseline {
    Schema(Box<Release>),
    Revision(History),
}

pub fn releases(args: &Args) -> Result<Vec<Releases>> {
    let schemas: Vec<PathBuf> = match &args.new {
        Some(schema) => vec![schema.clone()],
        None => args.selection.projects()?.iter().map(Project::schema_path).collect(),
    };
    let current = schemas.iter().map(|schema| Release::of_file(schema).map(Box::new));
    let mut current = current.collect::<Result<Vec<_>>>()?;

    let history = match baseline(&args.old, &schemas[0])? {
        Baseline::Revision(history) => history,
        Baseline::Schema(old) if current.len() == 1 => {
            return Ok(vec![Releases::Both { old, new: current.remove(0) }]);
        }
        Baseline::Schema(old) => {
            bail!(
                "{} is one schema, but {} types are chosen. Choose one with -p, or give a git revision",
                old.name(),
                current.len()
            )
        }
    };

    let mut all = Vec::new();
    let mut succeeded = Vec::new();
    for (schema, new) in schemas.iter().zip(current) {
        all.push(match history.earlier(schema, &new.provider().schema().type_name)? {
            Some(old) => {
                succeeded.push(old.provider().schema().type_name.clone());
                Releases::Both { old: Box::new(old), new }
            }
            // A file outside any project may just have had another name.
            None if args.new.is_some() => {
                bail!("{} has no schema for {}. Name one with REVISION:PATH", args.old.display(), new.name())
            }
            None => Releases::OnlyNew(new),
        });
    }
    if args.selection.is_whole_workspace() {
        let mut gone = history.gone(&Workspace::around(Path::new("."))?.root)?;
        gone.retain(|old| !succeeded.contains(&old.provider().schema().type_name));
        all.extend(gone.into_iter().map(|old| Releases::OnlyOld(Box::new(old))));
    }
    Ok(all)
}

/// A file comes before a revision of the same name. A revision is one of the repository that has `schema`.
fn baseline(old: &Path, schema: &Path) -> Result<Baseline> {
    if old.exists() && !old.is_dir() {
        return Ok(Baseline::Schema(Box::new(Release::of_file(old)?)));
    }
    let old = old.to_string_lossy();
    let neither = || format!("{old} is neither a file nor a git revision");
    // A revision may have a colon of its own, as in a time, so the whole is tried first.
    let whole = Revision::find(&schema.with_file_name(""), &old);
    let (Err(_), Some((name, path))) = (&whole, old.split_once(':')) else {
        return Ok(Baseline::Revision(History::at(whole.with_context(neither)?)?));
    };

    let revision = Revision::find(Path::new("."), name).with_context(neither)?;
    // As in git, a path starts at the top of the repository unless it begins with `./` or `../`.
    let is_from_here = path.starts_with("./") || path.starts_with("../");
    let start = if is_from_here { revision.relative(Path::new("."))? } else { PathBuf::new() };
    let path =
        unpack::normalized(&start.join(path)).with_context(|| format!("{old} is outside the repository"))?;
    Ok(Baseline::Schema(Box::new(Release::of_revision(&revision, &path)?)))
}
