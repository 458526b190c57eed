//! The values of a target. Each is absent, known or unresolved, and reading one that is unresolved is a finding.

pub mod decode;
mod property;
mod unresolved;
mod untyped;

use std::fmt;

use cfn_schema::{MASK, mask_presigned_urls};

use super::Finding;
pub use decode::Target;
pub use property::Property;
pub(super) use unresolved::is_function_key;
pub use unresolved::{Cause, Unresolved};
pub use untyped::Untyped;

/// What stands at one place of a target.
#[derive(Clone)]
enum State<T> {
    Absent,
    Known(T),
    Unresolved(Box<Unresolved>),
}

/// Where a value is.
#[derive(Clone)]
struct Place {
    /// A JSON pointer.
    path: String,
    /// Whether it is write-only, or within something that is.
    is_secret: bool,
}

impl Place {
    fn child(&self, key: impl fmt::Display) -> Self {
        Self { path: cfn_schema::child_pointer(&self.path, key), is_secret: self.is_secret }
    }
}

impl<T> State<T> {
    fn get(&self, place: &Place) -> Result<Option<&T>, Finding> {
        match self {
            Self::Absent => Ok(None),
            Self::Known(value) => Ok(Some(value)),
            Self::Unresolved(unresolved) => Err(unresolved.finding(&place.path)),
        }
    }

    fn unresolved(&self) -> Option<&Unresolved> {
        match self {
            Self::Unresolved(unresolved) => Some(unresolved),
            _ => None,
        }
    }
}

/// The `Debug` output of a value, with neither write-only values nor signatures.
fn show(
    read: Result<Option<&dyn fmt::Debug>, Cause>,
    place: &Place,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match read {
        Ok(None) => f.write_str("Absent"),
        Ok(Some(_)) if place.is_secret => f.write_str(MASK),
        Ok(Some(known)) if f.alternate() => f.write_str(&mask_presigned_urls(&format!("{known:#?}"))),
        Ok(Some(known)) => f.write_str(&mask_presigned_urls(&format!("{known:?}"))),
        Err(cause) => write!(f, "Unresolved({cause:?})"),
    }
}
