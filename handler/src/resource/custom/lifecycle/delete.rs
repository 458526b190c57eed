//! The steps of a Delete, which CloudFormation also sends for a Create that failed or never answered.
//!
//! Only the physical id says what to delete. The properties may name a resource that is somebody else's.

use serde_json::Value;

use super::{Lifecycle, Next};
use crate::Result;
use crate::resource::action::Action;
use crate::resource::custom::answer::Answer;
use crate::resource::custom::course::Step;
use crate::resource::custom::physical_id;

impl Lifecycle<'_> {
    pub(super) fn begin_delete(&self) -> Result<Next> {
        let id = &self.request.physical_id;
        if id == physical_id::NOTHING_CREATED {
            return Ok(self.deleted());
        }
        let Some(identifier) = self.current()? else { return Ok(self.not_ours()) };
        let looks_invented = physical_id::looks_invented(id, &self.request.ids);
        // Neither sign is proof alone: `physical_name` gives such ids, and a schema may be stricter than its service.
        let step = match (looks_invented, self.breaks_the_schema(&identifier)?) {
            (false, false) => return Ok(self.delete(&identifier)),
            (true, true) => return Ok(self.not_ours()),
            _ if self.routes.has(Action::Read) => Step::Confirm,
            (true, false) => Step::Delete,
            (false, true) => Step::DeleteDoubtful,
        };
        // The step gets no properties, so that a careless handler cannot go by those.
        Ok(Next::Step(step, identifier))
    }

    pub(super) fn delete(&self, identifier: &Value) -> Next {
        Next::Step(Step::Delete, self.model_to_delete(identifier))
    }

    /// The properties with this identifier, and with no other by which a handler could find a resource.
    pub(super) fn model_to_delete(&self, identifier: &Value) -> Value {
        let mut properties = self.request.properties.clone();
        for path in self.schema().additional_identifiers.iter().flatten() {
            path.remove(&mut properties);
        }
        self.identified(&properties, identifier)
    }

    /// The success of a Delete, which must not change the id.
    pub(super) fn deleted(&self) -> Next {
        Next::Answer(Answer::success(self.request.physical_id.clone()))
    }

    /// The answer for an id that this handler never gave. A failure would leave the stack stuck.
    pub(super) fn not_ours(&self) -> Next {
        let type_name = &self.schema().type_name;
        let note = format!(
            "Nothing was deleted, since the physical id is not the identifier of a {type_name}. \
             If it stands for a resource, that is left behind"
        );
        Next::Answer(Answer { note: Some(note), ..Answer::success(self.request.physical_id.clone()) })
    }

    /// Whether the schema rules this identifier out, as a pattern for ARNs does with an invented id.
    fn breaks_the_schema(&self, identifier: &Value) -> Result<bool> {
        let schema = self.schema();
        let violations = self.routes.tables.validator()?.check(schema, &mut identifier.clone());
        let is_of_identifier =
            |pointer: &str| schema.primary_identifier.iter().any(|path| path.to_string() == pointer);
        Ok(violations.iter().any(|violation| is_of_identifier(&violation.pointer)))
    }
}
