//! Numbers that probably fit a schema's bounds and its `multipleOf`.
//!
//! An exclusive bound is taken like an inclusive one, and rounding may cross a bound. So the caller
//! validates the number, and asks again if it does not fit.

use fastrand::Rng;
use serde_json::Value;

use super::rules::Rules;
use super::style::Style;

/// The least positive integer that an `f64` cannot hold.
const PAST_DOUBLES: i64 = (1 << 53) + 1;
/// The width of the range from which an ordinary number is drawn.
const SPAN: f64 = 100.0;

/// Which of JSON Schema's two numeric types is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Number,
}

pub(super) fn generate(rng: &mut Rng, rules: &Rules, style: Style, kind: Kind) -> Option<Value> {
    let bounds =
        |inclusive, exclusive| rules.all(inclusive).chain(rules.all(exclusive)).filter_map(Value::as_f64);
    let least = bounds("minimum", "exclusiveMinimum").fold(f64::NEG_INFINITY, f64::max);
    let most = bounds("maximum", "exclusiveMaximum").fold(f64::INFINITY, f64::min);
    let step = rules.all("multipleOf").find_map(Value::as_f64);

    if style == Style::Edge && step.is_none() {
        return edge(rng, least, most).map(Value::from);
    }

    let number = ordinary(rng, least, most);
    let number = match step {
        Some(step) => (number / step).round() * step,
        None if kind == Kind::Integer || rng.bool() => number.round(),
        // Quarters are exact in binary, so they survive any handler's floating point.
        None if most - least > 1.0 => (number * 4.0).round() / 4.0,
        None => number,
    };

    // A whole number is written without a fraction.
    if number.fract() == 0.0 { Some((number as i64).into()) } else { Some(number.into()) }
}

/// One of the integers within the bounds that handlers tend to get wrong.
fn edge(rng: &mut Rng, least: f64, most: f64) -> Option<i64> {
    let edges = [0, PAST_DOUBLES, -PAST_DOUBLES, i64::MAX, i64::MIN, least as i64, most as i64];
    let within: Vec<_> = edges.into_iter().filter(|edge| (least..=most).contains(&(*edge as f64))).collect();
    rng.choice(within)
}

/// A number within the bounds, and as near to the range from 1 to 101 as they allow.
fn ordinary(rng: &mut Rng, least: f64, most: f64) -> f64 {
    let low = if least > 0.0 { least } else { least.max((most - SPAN).min(1.0)) };
    let high = most.min(low + SPAN);
    low + (high - low) * rng.f64()
}
