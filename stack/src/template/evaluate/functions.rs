//! What each intrinsic function makes of its evaluated arguments.
//!
//! A function that builds a string refuses before it builds one that is too long. A function that reshapes
//! a secret adds its result to the secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use cfn_schema::stringify;
use serde_json::Value;

use super::gap::{Gap, refuse};
use crate::secrets::Secrets;
use crate::template::expression::{Call, Function};
use crate::template::partial::{Partial, Text};

pub(super) const MAX_STRING_BYTES: usize = 1024 * 1024;

/// The result of a call. The parser has seen to it that there are as many `arguments` as the function takes.
pub(super) fn apply(
    call: &Call,
    arguments: &[Partial],
    mappings: &Value,
    secrets: &mut Secrets,
) -> Result<Partial, Gap> {
    let pointer = call.pointer.as_str();
    let name = format!("Fn::{:?}", call.function);
    let text_of = |argument| text(argument, &name, pointer);
    let list_of = |argument| list(argument, &name, pointer);

    match call.function {
        Function::Base64 => encode(&text_of(&arguments[0])?, pointer, secrets),
        Function::FindInMap => {
            let mapping = text_of(&arguments[0])?;
            let row = text_of(&arguments[1])?;
            let column = text_of(&arguments[2])?;
            match mappings[&mapping][&row].get(&column) {
                Some(cell) => Ok(cell.clone().into()),
                None => refuse(pointer, format!("Unable to get mapping for {mapping}::{row}::{column}")),
            }
        }
        Function::Join => {
            let parts: Vec<String> = list_of(&arguments[1])?.iter().map(text_of).collect::<Result<_, _>>()?;
            let delimiter = text_of(&arguments[0])?;
            join(&parts, &delimiter, pointer, secrets)
        }
        Function::Select => {
            let index = text_of(&arguments[0])?;
            select(&index, list_of(&arguments[1])?, pointer)
        }
        Function::Split => {
            let delimiter = text_of(&arguments[0])?;
            let whole = text_of(&arguments[1])?;
            split(&delimiter, &whole, pointer, secrets)
        }
        Function::Equals => equals(&arguments[0], &arguments[1]),
        Function::Not => match arguments[0] {
            Partial::Scalar(Value::Bool(holds)) => Ok(boolean(!holds)),
            _ => Err(Gap::Unknown),
        },
        Function::And => combine(arguments, false),
        Function::Or => combine(arguments, true),
    }
}

/// An argument that must be a string. A number or a boolean counts as its text.
pub(super) fn text(argument: &Partial, function: &str, pointer: &str) -> Result<String, Gap> {
    match argument.text() {
        Some(Text::Known(text)) => Ok(text),
        Some(Text::Unknown) => Err(Gap::Unknown),
        None => refuse(pointer, format!("{function} needs a string, and got a list, an object or no value")),
    }
}

/// An argument that must be a list. Its items may be unknown.
fn list<'a>(argument: &'a Partial, function: &str, pointer: &str) -> Result<&'a [Partial], Gap> {
    match argument {
        Partial::List(items) => Ok(items),
        Partial::Unknown => Err(Gap::Unknown),
        _ => refuse(pointer, format!("the second argument of {function} must be a list")),
    }
}

pub(super) fn check_length(bytes: usize, pointer: &str) -> Result<(), Gap> {
    if bytes > MAX_STRING_BYTES {
        return refuse(pointer, "the result is longer than the limit of 1 MB");
    }
    Ok(())
}

fn encode(plain: &str, pointer: &str, secrets: &mut Secrets) -> Result<Partial, Gap> {
    // Base64 writes four characters for every three bytes.
    check_length(plain.len() / 3 * 4, pointer)?;
    let encoded = BASE64_STANDARD.encode(plain);
    secrets.follow_encoding(plain, &encoded);
    Ok(Partial::Scalar(encoded.into()))
}

pub(super) fn join(
    parts: &[String],
    delimiter: &str,
    pointer: &str,
    secrets: &mut Secrets,
) -> Result<Partial, Gap> {
    let delimiter_bytes = delimiter.len().saturating_mul(parts.len().saturating_sub(1));
    let part_bytes = parts.iter().map(String::len).sum();
    check_length(delimiter_bytes.saturating_add(part_bytes), pointer)?;
    let joined = parts.join(delimiter);
    secrets.follow_join(parts, delimiter, &joined);
    Ok(Partial::Scalar(joined.into()))
}

fn select(index: &str, items: &[Partial], pointer: &str) -> Result<Partial, Gap> {
    match index.parse().ok().and_then(|index: usize| items.get(index)) {
        Some(item) => Ok(item.clone()),
        None => refuse(pointer, format!("Fn::Select cannot select nonexistent value at index {index}")),
    }
}

fn split(delimiter: &str, whole: &str, pointer: &str, secrets: &mut Secrets) -> Result<Partial, Gap> {
    if delimiter.is_empty() {
        return refuse(pointer, "the delimiter of Fn::Split must not be empty");
    }
    secrets.follow_split(whole, delimiter);
    Ok(Partial::List(whole.split(delimiter).map(|piece| Partial::Scalar(piece.into())).collect()))
}

/// Scalars are compared as text, as the service does: `8` equals `"8"`.
fn equals(left: &Partial, right: &Partial) -> Result<Partial, Gap> {
    let mut left = left.known().ok_or(Gap::Unknown)?;
    let mut right = right.known().ok_or(Gap::Unknown)?;
    stringify(&mut left);
    stringify(&mut right);
    Ok(boolean(left == right))
}

/// `Fn::And` and `Fn::Or`. One argument that is `decisive` settles it, even if others are unknown.
fn combine(arguments: &[Partial], decisive: bool) -> Result<Partial, Gap> {
    if arguments.contains(&boolean(decisive)) {
        Ok(boolean(decisive))
    } else if arguments.iter().all(Partial::is_known) {
        Ok(boolean(!decisive))
    } else {
        Err(Gap::Unknown)
    }
}

fn boolean(holds: bool) -> Partial {
    Partial::Scalar(holds.into())
}
