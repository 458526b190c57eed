//! Text in the common formats of JSON Schema. Names and addresses are those set aside for documentation, so
//! a handler that uses one reaches nobody.

use fastrand::Rng;

/// A text in this format, if it is a known one.
pub(super) fn generate(rng: &mut Rng, format: &str) -> Option<String> {
    Some(match format {
        "arn" => format!("arn:aws:example:us-east-1:123456789012:thing/{}", rng.u16(..)),
        "date" => format!("20{}-01-15", rng.u8(30..60)),
        "date-time" => format!("20{}-01-15T10:30:00Z", rng.u8(30..60)),
        "duration" => format!("PT{}M", rng.u8(1..60)),
        "email" | "idn-email" => format!("user{}@example.com", rng.u16(..)),
        "hostname" | "idn-hostname" => format!("host{}.example.com", rng.u16(..)),
        "ipv4" => format!("192.0.2.{}", rng.u8(1..255)),
        "ipv6" => format!("2001:db8::{:x}", rng.u16(1..)),
        "iri" | "iri-reference" | "uri" | "uri-reference" | "uri-template" | "url" => {
            format!("https://example.com/{}", rng.u16(..))
        }
        "json-pointer" => format!("/key{}", rng.u16(..)),
        "relative-json-pointer" => format!("0/key{}", rng.u16(..)),
        "time" => format!("10:{}:00Z", rng.u8(10..60)),
        "uuid" => uuid::Builder::from_random_bytes(rng.u128(..).to_be_bytes()).into_uuid().to_string(),
        _ => return None,
    })
}
