//! The pretend service: one JSON file for each instance.
//!
//! It never stores the root password, and no id can name a file outside its folder.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, io};

use cfn_handler::{Error, ErrorCode, Result, ResultExt};
use serde::{Deserialize, Serialize};

use crate::model::ResourceModel;

/// The code for any fault of the store itself. CloudFormation may try such a call again.
const BROKEN: ErrorCode = ErrorCode::ServiceInternalError;

/// The content of an instance's file.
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

/// The folder with the instances' files.
pub struct Store(PathBuf);

impl Store {
    pub fn open() -> Result<Self> {
        let folder = match env::var_os("INSTANCE_STORE") {
            Some(folder) => PathBuf::from(folder),
            None => env::temp_dir().join("example-compute-instance"),
        };
        fs::create_dir_all(&folder).or_fail(BROKEN, "The store cannot be made")?;
        Ok(Self(folder))
    }

    /// An id that CREATE could not have made, such as `../secrets`, is NotFound.
    fn file(&self, id: &str) -> Result<PathBuf> {
        let is_ours = id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !is_ours {
            return Err(not_found(id));
        }
        Ok(self.0.join(format!("{id}.json")))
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
    ///
    /// To try a slow boot, put a file named `hold` in the store. No instance boots while it is there.
    pub fn has_booted(&self, id: &str) -> Result<bool> {
        let record = self.load(id)?;
        if self.0.join("hold").exists() {
            return Ok(false);
        }
        self.save(id, &Record::running(record.model))?;
        Ok(record.is_running)
    }

    pub fn ids(&self) -> Result<BTreeSet<String>> {
        let entries = fs::read_dir(&self.0).or_fail(BROKEN, "The store cannot be listed")?;
        let mut ids = BTreeSet::new();
        for entry in entries.flatten() {
            if let Some(name) = entry.file_name().to_str()
                && let Some(id) = name.strip_suffix(".json")
            {
                ids.insert(id.to_owned());
            }
        }
        Ok(ids)
    }
}

fn not_found(id: &str) -> Error {
    Error::not_found(format!("There is no instance {id}"))
}

/// Turns a missing file into NotFound, and any other failure into a fault of the store.
fn existing<T>(id: &str, result: io::Result<T>) -> Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(not_found(id)),
        other => other.or_fail(BROKEN, "The instance's file cannot be used"),
    }
}
