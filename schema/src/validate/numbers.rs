//! Arithmetic on JSON numbers that rounds nothing: 2^53 + 1 is above 2^53, and 0.3 is a multiple of 0.1.

use std::cmp::Ordering;

use serde_json::Number;

/// The order of two numbers, however each is written.
pub(super) fn compare(left: &Number, right: &Number) -> Ordering {
    match (integer(left), integer(right)) {
        (Some(left), Some(right)) => left.cmp(&right),
        // One of them has a fraction or is huge, so rounding the other cannot change their order.
        _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal),
    }
}

/// The number as an integer, if it has no fraction and is not far beyond 64 bits.
pub(super) fn integer(number: &Number) -> Option<i128> {
    const LARGEST: f64 = 1e30;
    if let Some(integer) = number.as_i128() {
        return Some(integer);
    }
    let float = number.as_f64()?;
    (float.fract() == 0.0 && float.abs() < LARGEST).then_some(float as i128)
}

/// Whether `divisor`, which is above zero, goes into `number` a whole number of times.
pub(super) fn is_multiple(number: &Number, divisor: &Number) -> bool {
    let (Some(number), Some(divisor)) = (Decimal::of(number), Decimal::of(divisor)) else { return true };
    if number.digits == 0 || divisor.digits == 0 {
        return true;
    }
    // The number's last digit is further right than that of any multiple.
    if number.exponent < divisor.exponent {
        return false;
    }
    let mut remainder = number.digits % divisor.digits;
    for _ in divisor.exponent..number.exponent {
        remainder = remainder * 10 % divisor.digits;
    }
    remainder == 0
}

/// The size of a number as it is written: `digits` times ten to the `exponent`. The digits end in no zero.
struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    fn of(number: &Number) -> Option<Self> {
        let scientific = match number.as_i128() {
            Some(integer) => format!("{:e}", integer.unsigned_abs()),
            None => format!("{:e}", number.as_f64()?.abs()),
        };
        let (mantissa, exponent) = scientific.split_once('e')?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Some(Self {
            digits: format!("{whole}{fraction}").parse().ok()?,
            exponent: exponent.parse::<i32>().ok()? - fraction.len() as i32,
        })
    }
}
