//! Converts between the types in memory and the stored ones, in both directions.
//!
//! Every field and variant is spelled out. So a change to a type in memory does not compile until somebody
//! has decided here how it is stored.

use super::stored;
use crate::hooks::HookEvent;
use crate::mocks::Mocks;
use crate::secrets::Secrecy;
use crate::state::changes::{Move, Redefinition, Spot};
use crate::state::definition::{Definition, Uses, WrittenOrder};
use crate::state::resource::{
    Backing, EventState, Instance, Mutation, Phase, Placement, Policy, Resource, Unfinished,
};
use crate::state::tree::{Entry, OutputState};

/// Writes `From` in both directions for a type whose stored form has the same parts.
///
/// Each rule is the pattern that takes the type apart, and the expression that puts the other one together.
/// In both, `Source` is the type that is converted.
macro_rules! convert_both_ways {
    ($name:ident: $($pattern:pat => $result:expr),+ $(,)?) => {
        convert_both_ways!(@one_way $name, stored::$name, $($pattern => $result),+);
        convert_both_ways!(@one_way stored::$name, $name, $($pattern => $result),+);
    };
    (@one_way $source:ty, $target:ty, $($pattern:pat => $result:expr),+) => {
        impl From<$source> for $target {
            fn from(source: $source) -> Self {
                type Source = $source;
                let source: Source = source;
                match source {
                    $($pattern => $result),+
                }
            }
        }
    };
}

convert_both_ways! { Entry:
    Source::Opened { stack, parent, time } => Self::Opened { stack, parent, time },
    Source::Defined { stack, definition } => Self::Defined { stack, definition: definition.into() },
    Source::Outputs { stack, outputs } => Self::Outputs { stack, outputs: each_into(outputs) },
    Source::Committed { stack } => Self::Committed { stack },
    Source::Event { stack, event } => Self::Event { stack, event: event.into() },
    Source::Resource { stack, id, resource } => {
        let resource = resource.map(|boxed| Box::new((*boxed).into()));
        Self::Resource { stack, id, resource }
    },
    Source::Secret { text, secrecy } => Self::Secret { text, secrecy: secrecy.into() },
    Source::Redefined { stack, change } => Self::Redefined { stack, change: change.into() },
    Source::Used { stack, uses } => Self::Used { stack, uses: uses.into() },
    Source::Moved { stack, row } => Self::Moved { stack, row: row.into() },
}

convert_both_ways! { Redefinition:
    Source { template, order, parameters, given, tags, mocks } => {
        Self { template, order, parameters, given, tags, mocks: mocks.map(Into::into) }
    },
}

convert_both_ways! { Mocks:
    Source { by_target, others } => Self { by_target, others },
}

convert_both_ways! { Uses:
    Source { imports, exports, references } => Self { imports, exports, references },
}

convert_both_ways! { Move:
    Source { from, to, count } => Self { from: from.into(), to: to.into(), count },
}

convert_both_ways! { Spot:
    Source { pass, position } => Self { pass, position },
}

convert_both_ways! { OutputState:
    Source { key, value, description, export } => Self { key, value, description, export },
}

convert_both_ways! { EventState:
    Source { id, time, logical_id, type_name, physical_id, status, reason, hook } => {
        Self { id, time, logical_id, type_name, physical_id, status, reason, hook: hook.map(Into::into) }
    },
}

convert_both_ways! { Resource:
    Source { latest, current, replaced, retired } => Self {
        latest: latest.map(Into::into),
        current: current.map(Into::into),
        replaced: replaced.map(Into::into),
        retired: each_into(retired),
    },
}

convert_both_ways! { Instance:
    instance => Self {
        key: instance.key,
        type_name: instance.type_name,
        backing: instance.backing.into(),
        physical_id: instance.physical_id,
        identifier: instance.identifier,
        properties: instance.properties,
        tags: instance.tags,
        attributes: instance.attributes,
        phase: instance.phase.into(),
        rejected: instance.rejected,
        unfinished: instance.unfinished.map(Into::into),
        placement: instance.placement.into(),
        imported: instance.imported,
        committed: instance.committed,
    },
}

convert_both_ways! { Unfinished:
    Source { mutation, token, model, context } => Self { mutation: mutation.into(), token, model, context },
}

convert_both_ways! { Placement:
    Source { depends_on, pass, position, deletion_policy, replace_policy } => Self {
        depends_on,
        pass,
        position,
        deletion_policy: deletion_policy.into(),
        replace_policy: replace_policy.into(),
    },
}

convert_both_ways! { Phase:
    Source::Creating => Self::Creating,
    Source::Ready => Self::Ready,
    Source::Updating { properties, tags } => Self::Updating { properties, tags },
}

convert_both_ways! { Backing:
    Source::Handler => Self::Handler,
    Source::Mock => Self::Mock,
    Source::Stack => Self::Stack,
    Source::Custom => Self::Custom,
}

convert_both_ways! { Mutation:
    Source::Create => Self::Create,
    Source::Update => Self::Update,
    Source::Delete => Self::Delete,
}

convert_both_ways! { Policy:
    Source::Delete => Self::Delete,
    Source::Retain => Self::Retain,
    Source::RetainExceptOnCreate => Self::RetainExceptOnCreate,
    Source::Snapshot => Self::Snapshot,
}

convert_both_ways! { Secrecy:
    Source::NoEcho => Self::NoEcho,
    Source::WriteOnly => Self::WriteOnly,
}

impl From<Definition> for stored::Definition {
    fn from(definition: Definition) -> Self {
        // What it uses follows in entries of its own.
        let Definition { template, order, parameters, given, tags, mocks, uses: _ } = definition;
        let Mocks { by_target, others } = mocks;
        Self { template, order: order.ids, parameters, given, tags, mocks: by_target, mock_others: others }
    }
}

impl From<stored::Definition> for Definition {
    fn from(definition: stored::Definition) -> Self {
        let stored::Definition { template, order, parameters, given, tags, mocks, mock_others } = definition;
        let order = WrittenOrder { ids: order };
        let mocks = Mocks { by_target: mocks, others: mock_others };
        Self { template, order, parameters, given, tags, mocks, uses: Uses::default() }
    }
}

impl From<Box<HookEvent>> for stored::HookEvent {
    fn from(event: Box<HookEvent>) -> Self {
        let HookEvent {
            hook_type: name,
            hook_status: status,
            hook_status_reason: reason,
            hook_invocation_point: point,
            hook_failure_mode: mode,
            hook_invocation_id: id,
        } = *event;
        Self { name, status, reason, point, mode, id }
    }
}

impl From<stored::HookEvent> for Box<HookEvent> {
    fn from(event: stored::HookEvent) -> Self {
        Box::new(HookEvent {
            hook_type: event.name,
            hook_status: event.status,
            hook_status_reason: event.reason,
            hook_invocation_point: event.point,
            hook_failure_mode: event.mode,
            hook_invocation_id: event.id,
        })
    }
}

fn each_into<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}
