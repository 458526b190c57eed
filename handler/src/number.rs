//! The type of a schema's `number`. It loses nothing on its way through a handler.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// A JSON `number`, returned as it came: `8` does not turn into `8.0`, and 2^53 + 1 stays whole.
///
/// It holds any 64-bit integer or finite double, and compares by value.
///
/// ```
/// use cfn_handler::Number;
///
/// let size = Number::from(8);
/// assert_eq!(size.as_i64(), Some(8));
/// assert_eq!(size.as_f64(), 8.0);
/// assert_eq!(Number::try_from(8.0)?.to_string(), "8");
/// assert!(size < Number::try_from(8.5)?);
/// # Ok::<(), cfn_handler::NotFinite>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Number(serde_json::Number);

/// The error for NaN and the infinities, which JSON cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotFinite;

impl Number {
    /// The nearest double.
    pub fn as_f64(&self) -> f64 {
        self.0.as_f64().unwrap_or_default()
    }

    /// The value, if it is whole and in range.
    pub fn as_i64(&self) -> Option<i64> {
        self.whole()?.try_into().ok()
    }

    /// The value, if it is whole and in range.
    pub fn as_u64(&self) -> Option<u64> {
        self.whole()?.try_into().ok()
    }

    /// The value if it is whole, whether it is held as an integer or as a double.
    fn whole(&self) -> Option<i128> {
        if let Some(integer) = self.0.as_i128() {
            return Some(integer);
        }
        let float = self.as_f64();
        // An `i128` ends a little above 1e38, and the cast would make all larger doubles equal.
        let fits = float.fract() == 0.0 && float.abs() < 1e38;
        fits.then_some(float as i128)
    }
}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Number {
            fn from(value: $integer) -> Self {
                Self(value.into())
            }
        }
    )*};
}
from_integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl TryFrom<f64> for Number {
    type Error = NotFinite;

    /// A whole value loses its fraction, since `cfn test` tells `8.0` from `8` in unordered arrays.
    fn try_from(value: f64) -> Result<Self, NotFinite> {
        let number = Self(serde_json::Number::from_f64(value).ok_or(NotFinite)?);
        Ok(number.as_i64().map_or(number, Self::from))
    }
}

impl TryFrom<f32> for Number {
    type Error = NotFinite;

    /// Goes by the shortest decimal form, so that `0.1` does not become `0.10000000149011612`.
    fn try_from(value: f32) -> Result<Self, NotFinite> {
        let double: f64 = value.to_string().parse().map_err(|_| NotFinite)?;
        double.try_into()
    }
}

impl From<serde_json::Number> for Number {
    fn from(number: serde_json::Number) -> Self {
        Self(number)
    }
}

impl From<Number> for serde_json::Value {
    fn from(number: Number) -> Self {
        Self::Number(number.0)
    }
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        number.as_f64()
    }
}

impl Default for Number {
    fn default() -> Self {
        0.into()
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.whole(), other.whole()) {
            (Some(own), Some(others)) => own.cmp(&others),
            _ => self.as_f64().total_cmp(&other.as_f64()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // `8` and `8.0` are equal, so both must hash as the integer.
        let key: Result<i128, u64> = self.whole().ok_or_else(|| self.as_f64().to_bits());
        key.hash(state);
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl fmt::Display for NotFinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the number is NaN or infinite, which JSON cannot hold")
    }
}

impl std::error::Error for NotFinite {}

impl From<NotFinite> for crate::Error {
    fn from(error: NotFinite) -> Self {
        Self::internal("The handler computed a number that cannot be returned").with_source(error)
    }
}
