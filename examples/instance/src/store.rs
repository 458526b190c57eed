//! The pretend service: one JSON file for each instance.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, io};

use cfn_handler::{Error, ErrorCode, Result, ResultExt};
use serde::{Deserialize, Serialize};

use crate::model::ResourceModel;

const BROKEN: ErrorCode = ErrorCode::ServiceInternalError;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub model: ResourceModel,
    is_running: bool,
}

impl Record {
    pub fn launching(model: ResourceModel) -> Self {
        Self { model: ResourceModel { root_password: None, ..model }, is_running: false }
    }

    pub fn running(model: ResourceModel) -> Self {
        Self { is_running: true, ..Self::launching(model) }
    }
}

pub struct Store(PathBuf);

impl Store {
    pub fn open() -> Result<Self> {
        let folder = env::var_os("INSTANCE_STORE")
            .map_or_else(|| env::temp_dir().join("example-compute-instance"), PathBuf::from);
        fs::create_dir_all(&folder).or_fail(BROKEN, "The store cannot be made")?;
        Ok(Self(folder))
    }

    fn file(&self, id: &str) -> Result<PathBuf> {
        let is_ours = id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_ours.then(|| self.0.join(format!("{id}.json"))).ok_or_else(|| not_found(id))
    }

    pub fn save(&self, id: &str, record: &Record) -> Result<()> {
        let json = serde_json::to_vec_pretty(record).or_fail(BROKEN, "The instance cannot be encoded")?;
        fs::write(self.file(id)?, json).or_fail(BROKEN, "The instance cannot be saved")
    }

    pub fn load(&self, id: &str) -> Result<Record> {
        let json = existing(id, fs::read(self.file(id)?))?;
        serde_json::from_slice(&json).or_fail(BROKEN, "The instance's file is damaged")
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        existing(id, fs::remove_file(self.file(id)?))
    }

    /// An instance is still booting when it is first asked, and runs from then on.
    pub fn has_booted(&self, id: &str) -> Result<bool> {
        let record = self.load(id)?;
        self.save(id, &Record::running(record.model))?;
        Ok(record.is_running)
    }

    pub fn ids(&self) -> Result<BTreeSet<String>> {
        let entries = fs::read_dir(&self.0).or_fail(BROKEN, "The store cannot be listed")?;
        Ok(entries
            .filter_map(|entry| Some(entry.ok()?.file_name().to_str()?.strip_suffix(".json")?.into()))
            .collect())
    }
}

fn not_found(id: &str) -> Error {
    Error::not_found(format!("There is no instance {id}"))
}

fn existing<T>(id: &str, result: io::Result<T>) -> Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(not_found(id)),
        other => other.or_fail(BROKEN, "The instance's file cannot be used"),
    }
}
