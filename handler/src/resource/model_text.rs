//! A finished model as JSON text, with one property on each line.
//!
//! Building a tree of the whole model, and freeing it, would take a fifth of a large request's time. Only the few
//! properties that the contract is about become one.

use std::io::{self, Write};

use cfn_schema::Schema;
use serde::Serialize;
use serde_json::ser::Formatter;
use serde_json::{Map, Serializer, Value};

use crate::{ErrorCode, Result, ResultExt};

/// A line `"Name":value` for each property. JSON escapes every other line break.
pub(super) struct ModelText(String);

fn explained<T>(outcome: Result<T, impl std::error::Error + Send + Sync + 'static>) -> Result<T> {
    outcome.or_fail(ErrorCode::InternalFailure, "The model cannot be serialised")
}

impl ModelText {
    pub fn of(model: &impl Serialize) -> Result<Self> {
        let mut bytes = Vec::with_capacity(1024);
        explained(model.serialize(&mut Serializer::with_formatter(&mut bytes, PropertyLines { depth: 0 })))?;
        explained(String::from_utf8(bytes)).map(Self)
    }

    /// Lets `edit` change a model that has only the properties with an identifier or a write-only value in them.
    pub fn edit(self, schema: &Schema, edit: impl FnOnce(Value) -> Result<Value>) -> Result<Self> {
        let paths = schema.primary_identifier.iter().chain(&schema.write_only);
        let start_of_line =
            |name: &String| if name == "*" { String::new() } else { format!("{}:", Value::from(&**name)) };
        let starts: Vec<String> =
            paths.filter_map(|path| path.segments().first()).map(start_of_line).collect();
        let (concerned, others): (Vec<_>, Vec<_>) =
            self.0.lines().partition(|line| starts.iter().any(|start| line.starts_with(start)));

        let edited = Self::of(&edit(explained(object_of(&concerned).parse())?)?)?;
        let mut lines: Vec<_> = edited.0.lines().chain(others).collect();
        // By name, as a tree would have them.
        lines.sort_unstable();
        Ok(Self(lines.join("\n")))
    }

    pub fn to_json(&self) -> String {
        object_of(&self.0.lines().collect::<Vec<_>>())
    }

    /// The model as a tree, without any property that is nested more deeply than a request may be.
    pub fn to_value(&self) -> Value {
        let parse = |line| serde_json::from_str::<Map<_, _>>(&object_of(&[line])).unwrap_or_default();
        Value::Object(self.0.lines().flat_map(parse).collect())
    }
}

fn object_of(lines: &[&str]) -> String {
    ["{", &lines.join(","), "}"].concat()
}

/// Writes compact JSON, but the outermost object without its braces, and with line breaks for its commas.
struct PropertyLines {
    /// How many objects are open.
    depth: usize,
}

impl Formatter for PropertyLines {
    fn begin_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth > 1 { writer.write_all(b"{") } else { Ok(()) }
    }

    fn end_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.depth > 0 { writer.write_all(b"}") } else { Ok(()) }
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, writer: &mut W, is_first: bool) -> io::Result<()> {
        match (is_first, self.depth) {
            (true, _) => Ok(()),
            (false, 1) => writer.write_all(b"\n"),
            (false, _) => writer.write_all(b","),
        }
    }
}
