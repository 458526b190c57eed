//! One request type for each action, with just what that action has.

mod context;
mod credentials;
mod previous;

use std::fmt;
use std::ops::Deref;

use cfn_schema::PropertyPath;
use serde_json::Value;

use crate::{Error, NoState, Resource, Result, TagChanges, Tags, tags};
pub use context::Context;
use context::tags_or_none;
pub use credentials::Credentials;
pub(crate) use previous::Previous;

/// A request to make a resource. `S` is the handler's state between calls.
pub struct CreateRequest<M: Resource, S = NoState> {
    pub(crate) context: Context<M>,
    pub(crate) desired: M,
    pub(crate) state: Option<S>,
}

impl<M: Resource, S> CreateRequest<M, S> {
    /// The validated properties. After IN_PROGRESS, the model that the handler returned.
    pub fn desired(&self) -> &M {
        &self.desired
    }

    /// [`desired`](Self::desired), without a copy.
    pub fn into_desired(self) -> M {
        self.desired
    }

    /// The state from the last IN_PROGRESS; `None` on the first call.
    pub fn state(&self) -> Option<&S> {
        self.state.as_ref()
    }

    /// The stack's tags, overridden by the resource's own. System tags stay apart.
    pub fn tags(&self) -> Tags {
        tags::merged(self.stack_tags(), &self.desired)
    }
}

/// A request to change a resource. `S` is the handler's state between calls.
pub struct UpdateRequest<M: Resource, S = NoState> {
    pub(crate) context: Context<M>,
    pub(crate) desired: M,
    pub(crate) previous: Previous<M>,
    pub(crate) identifier: Option<M::Identifier>,
    pub(crate) state: Option<S>,
}

impl<M: Resource, S> UpdateRequest<M, S> {
    /// The whole new state, validated. After IN_PROGRESS, the model that the handler returned.
    pub fn desired(&self) -> &M {
        &self.desired
    }

    /// [`desired`](Self::desired), without a copy.
    pub fn into_desired(self) -> M {
        self.desired
    }

    /// The properties before this update. They are not validated: a rollback sends rejected ones back.
    ///
    /// What does not decode is left out here, but [`previous_json`](Self::previous_json) has it.
    pub fn previous(&self) -> &M {
        &self.previous.model
    }

    /// The properties before this update exactly as they were sent, so with scalars as strings.
    ///
    /// It includes what today's schema no longer admits, and write-only values.
    pub fn previous_json(&self) -> &Value {
        &self.previous.json
    }

    /// The primary identifier. NotFound if the request has only an additional one.
    pub fn identifier(&self) -> Result<&M::Identifier> {
        primary::<M>(&self.identifier)
    }

    /// The state from the last IN_PROGRESS; `None` on the first call.
    pub fn state(&self) -> Option<&S> {
        self.state.as_ref()
    }

    /// Whether the property at `path`, such as `/Name` or `/Rules/*/Port`, differs from the previous.
    ///
    /// Order counts, except in an array with `insertionOrder: false`. So does a previous value that no
    /// longer decodes. A path that the schema does not have is an error, so that a typo cannot pass for
    /// "unchanged".
    pub fn changed(&self, path: &str) -> Result<bool> {
        let (schema, path) = (M::__tables().schema(), PropertyPath::new(path));
        if schema.shape_at(&path).is_none() {
            return Err(Error::internal(format!(
                "The handler asked about {path}, which {} does not have",
                M::TYPE_NAME
            )));
        }
        Ok(self.previous.differs_at(&path, &self.desired))
    }

    /// The stack's tags, overridden by the resource's own. System tags stay apart.
    pub fn tags(&self) -> Tags {
        tags::merged(self.stack_tags(), &self.desired)
    }

    /// The same merge of the previous tags.
    pub fn previous_tags(&self) -> Tags {
        let mut tags = self.previous_stack_tags().clone();
        tags.extend(self.previous.own_tags());
        tags
    }

    /// The tags to add and to remove.
    pub fn tag_changes(&self) -> TagChanges {
        TagChanges::between(&self.previous_tags(), &self.tags())
    }

    /// The stack's own tags before this update.
    pub fn previous_stack_tags(&self) -> &Tags {
        tags_or_none(&self.wire.request_data.previous_stack_tags)
    }

    /// The `aws:cloudformation:` tags before this update.
    pub fn previous_system_tags(&self) -> &Tags {
        tags_or_none(&self.wire.request_data.previous_system_tags)
    }
}

/// A request for a resource's current state.
pub struct ReadRequest<M: Resource> {
    pub(crate) context: Context<M>,
    pub(crate) model: M,
    pub(crate) identifier: Option<M::Identifier>,
}

impl<M: Resource> ReadRequest<M> {
    /// The primary identifier. NotFound if the request has only an additional one.
    pub fn identifier(&self) -> Result<&M::Identifier> {
        primary::<M>(&self.identifier)
    }

    /// All that was sent. Count on nothing but one whole identifier, primary or additional.
    pub fn model(&self) -> &M {
        &self.model
    }
}

/// A request to remove a resource. `S` is the handler's state between calls.
pub struct DeleteRequest<M: Resource, S = NoState> {
    pub(crate) context: Context<M>,
    pub(crate) model: M,
    pub(crate) identifier: Option<M::Identifier>,
    pub(crate) state: Option<S>,
}

impl<M: Resource, S> DeleteRequest<M, S> {
    /// The primary identifier. NotFound if the request has only an additional one.
    pub fn identifier(&self) -> Result<&M::Identifier> {
        primary::<M>(&self.identifier)
    }

    /// All that was sent. Count on nothing but one whole identifier, primary or additional.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The state from the last IN_PROGRESS; `None` on the first call.
    pub fn state(&self) -> Option<&S> {
        self.state.as_ref()
    }

    /// Whether CloudFormation asks for a snapshot first.
    pub fn is_snapshot_requested(&self) -> bool {
        self.wire.snapshot_requested.unwrap_or(false)
    }
}

/// A request for one page of the account's resources.
pub struct ListRequest<M: Resource> {
    pub(crate) context: Context<M>,
    pub(crate) filter: M::ListFilter,
}

impl<M: Resource> ListRequest<M> {
    /// The properties to filter by, often none.
    pub fn filter(&self) -> &M::ListFilter {
        &self.filter
    }

    /// The token of the last page; `None` for the first.
    pub fn next_token(&self) -> Option<&str> {
        self.wire.next_token.as_deref().filter(|token| !token.is_empty())
    }

    /// A hint at the size of a page.
    pub fn max_results(&self) -> Option<u32> {
        self.wire.max_results
    }
}

fn primary<M: Resource>(identifier: &Option<M::Identifier>) -> Result<&M::Identifier> {
    let message =
        || format!("The handler of {} finds resources only by their primary identifier", M::TYPE_NAME);
    identifier.as_ref().ok_or_else(|| Error::not_found(message()))
}

/// `Debug` leaves out the state, in which a handler may keep anything.
macro_rules! request_traits {
    ($($name:ident<M $(, $state:ident)?> shows $($field:ident),+;)*) => {$(
        impl<M: Resource $(, $state)?> Deref for $name<M $(, $state)?> {
            type Target = Context<M>;

            fn deref(&self) -> &Context<M> {
                &self.context
            }
        }

        impl<M: Resource $(, $state)?> fmt::Debug for $name<M $(, $state)?> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut out = f.debug_struct(stringify!($name));
                $(out.field(stringify!($field), &self.$field);)+
                out.field("context", &self.context).finish_non_exhaustive()
            }
        }
    )*};
}

request_traits! {
    CreateRequest<M, S> shows desired;
    UpdateRequest<M, S> shows desired, previous;
    ReadRequest<M> shows model;
    DeleteRequest<M, S> shows model;
    ListRequest<M> shows filter;
}
