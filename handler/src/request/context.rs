use std::fmt;
use std::hash::Hasher;
use std::sync::Arc;
use std::time::Duration;

use cfn_schema::Partition;
use tokio::time::Instant;

use crate::callback::Progress;
use crate::logs::{self, Journal};
use crate::wire::{self, Action};
use crate::{Credentials, Resource, Tags};

static NO_TAGS: Tags = Tags::new();

/// What every request has. Each request type dereferences to it, so `request.region()` works.
pub struct Context<M: Resource> {
    /// Its models, context and configuration have been moved out.
    pub(crate) wire: wire::Request,
    pub(crate) type_configuration: M::TypeConfiguration,
    pub(crate) progress: Progress,
    region: String,
    deadline: Instant,
    journal: Arc<Journal>,
}

impl<M: Resource> Context<M> {
    pub(crate) fn new(
        wire: wire::Request,
        type_configuration: M::TypeConfiguration,
        progress: Progress,
        cutoff: Option<Instant>,
        journal: Arc<Journal>,
    ) -> Self {
        let is_query = matches!(wire.action, Some(Action::Read | Action::List));
        let allowed = Instant::now() + Duration::from_secs(if is_query { 30 } else { 60 });
        let deadline = cutoff.map_or(allowed, |cutoff| cutoff.min(allowed));
        Self { region: wire.region(), wire, type_configuration, progress, deadline, journal }
    }

    /// The account's settings for this type; empty if there are none.
    pub fn type_configuration(&self) -> &M::TypeConfiguration {
        &self.type_configuration
    }

    /// Masks a secret that is not in the request, such as a token that the handler has fetched.
    ///
    /// From now on it shows as `****` in logs, messages and panics, also in the later invocations of
    /// this process. A secret of fewer than eight bytes is masked only where it stands as a word.
    pub fn add_secret(&self, secret: &str) {
        logs::add_secret(&self.journal, secret);
    }

    /// The idempotency token. It is the same when CloudFormation repeats an operation.
    pub fn client_request_token(&self) -> &str {
        self.wire.bearer_token.as_deref().unwrap_or_default()
    }

    /// The account that uses the type.
    pub fn account_id(&self) -> &str {
        self.wire.aws_account_id.as_deref().unwrap_or_default()
    }

    /// The region of the stack.
    pub fn region(&self) -> &str {
        &self.region
    }

    /// The region's partition, for ARNs: `aws`, `aws-cn`, `aws-us-gov` and so on.
    pub fn partition(&self) -> &'static str {
        Partition::of(&self.region).name
    }

    /// The stack's ARN. Cloud Control and `cfn test` send none.
    pub fn stack_id(&self) -> Option<&str> {
        self.wire.stack_id.as_deref()
    }

    /// The stack's name.
    pub fn stack_name(&self) -> Option<&str> {
        let stack_id = self.stack_id()?;
        Some(stack_id.split('/').nth(1).unwrap_or(stack_id))
    }

    /// The resource's name in the template.
    pub fn logical_resource_id(&self) -> Option<&str> {
        self.wire.request_data.logical_resource_id.as_deref()
    }

    /// The stack's own tags.
    pub fn stack_tags(&self) -> &Tags {
        tags_or_none(&self.wire.request_data.stack_tags)
    }

    /// The `aws:cloudformation:` tags. Most services refuse these from a third party.
    pub fn system_tags(&self) -> &Tags {
        tags_or_none(&self.wire.request_data.system_tags)
    }

    /// The execution role's credentials; none if the type was registered without a role.
    pub fn credentials(&self) -> Option<&Credentials> {
        self.wire.request_data.caller_credentials.as_ref()
    }

    /// Whether CloudFormation says that this operation is part of a rollback.
    pub fn is_rollback(&self) -> bool {
        self.wire.rollback.unwrap_or(false)
    }

    /// The number of this call within its operation, from 1.
    pub fn attempt(&self) -> u32 {
        self.progress.attempt
    }

    /// The time since the operation's first call.
    pub fn elapsed(&self) -> Duration {
        self.progress.elapsed()
    }

    /// What is left of this call's 60 seconds, or 30 for READ and LIST. Less if Lambda allows less.
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// A name for a resource that the template does not name, such as `kitchen-Pantry-1k3x9mz7qh2w`.
    ///
    /// It has at most `max_length` ASCII letters, digits and hyphens. It is the same when CloudFormation
    /// repeats the operation, and differs for a replacement. A tight limit shortens the stack's name
    /// and the logical id first, and the twelve characters that make it unique last.
    pub fn physical_name(&self, max_length: usize) -> String {
        let parts = [self.stack_name(), self.logical_resource_id()];
        let mut hasher = fnv::FnvHasher::default();
        for part in [self.stack_id(), self.logical_resource_id(), Some(self.client_request_token())] {
            hasher.write(part.unwrap_or_default().as_bytes());
            hasher.write_u8(0xFF);
        }
        // FNV mixes upwards, so the high bits come first.
        let digit = |place: u64| char::from_digit((hasher.finish() >> (59 - 5 * place)) as u32 & 31, 32);
        let suffix: String = (0..12).filter_map(digit).take(max_length).collect();

        let legal = |part: &str| part.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "");
        let mut words: Vec<String> = parts.into_iter().flatten().map(legal).collect();
        let length = |words: &[String]| {
            words.iter().filter(|word| !word.is_empty()).map(|word| word.len() + 1).sum::<usize>()
        };
        while length(&words) + suffix.len() > max_length {
            words.iter_mut().max_by_key(|word| word.len()).and_then(String::pop);
        }
        let words = words.iter().map(|word| word.trim_matches('-')).chain([suffix.as_str()]);
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    }
}

pub(super) fn tags_or_none(tags: &Option<Tags>) -> &Tags {
    tags.as_ref().unwrap_or(&NO_TAGS)
}

impl<M: Resource> fmt::Debug for Context<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("account_id", &self.account_id())
            .field("region", &self.region)
            .field("stack_id", &self.stack_id())
            .field("logical_resource_id", &self.logical_resource_id())
            .field("attempt", &self.attempt())
            .finish_non_exhaustive()
    }
}
