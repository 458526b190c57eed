//! A lock on a file, which ends when it is dropped, or with the process.

use std::fs::{File, TryLockError};
use std::io;

pub(crate) struct Lock(File);

impl Lock {
    /// Locks `file`, unless somebody else has.
    pub(super) fn try_take(file: File) -> io::Result<Option<Self>> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file is not enough: a process that another thread is just starting has a copy of it.
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_ends_even_while_a_copy_of_its_file_is_open() {
        let path = tempfile::NamedTempFile::new().unwrap();
        let take = || Lock::try_take(path.reopen().unwrap()).unwrap();
        let lock = take().unwrap();
        let _copy = lock.0.try_clone().unwrap();
        assert!(take().is_none());
        drop(lock);
        assert!(take().is_some());
    }
}
