//! Numbers within a schema's bounds.

use fastrand::Rng;
use serde_json::Value;

use super::{Rules, Style};

const PAST_DOUBLES: i64 = (1 << 53) + 1;

pub(super) fn generate(rng: &mut Rng, rules: &Rules, style: Style, is_integer: bool) -> Option<Value> {
    let bounds = |a, b| rules.all(a).chain(rules.all(b)).filter_map(Value::as_f64);
    let least = bounds("minimum", "exclusiveMinimum").fold(f64::NEG_INFINITY, f64::max);
    let most = bounds("maximum", "exclusiveMaximum").fold(f64::INFINITY, f64::min);
    let step = rules.all("multipleOf").find_map(Value::as_f64);
    if style == Style::Edge && step.is_none() {
        let edges = [0, PAST_DOUBLES, -PAST_DOUBLES, i64::MAX, i64::MIN, least as i64, most as i64];
        let within: Vec<_> =
            edges.into_iter().filter(|edge| (least..=most).contains(&(*edge as f64))).collect();
        return rng.choice(within).map(Value::from);
    }
    let low = if least > 0.0 { least } else { least.max((most - 100.0).min(1.0)) };
    let number = low + (most.min(low + 100.0) - low) * rng.f64();
    let number = match step {
        Some(step) => (number / step).round() * step,
        None if is_integer || rng.bool() => number.round(),
        None if most - least > 1.0 => (number * 4.0).round() / 4.0,
        None => number,
    };
    Some(if number.fract() == 0.0 { (number as i64).into() } else { number.into() })
}
