//! Says where a registered hook's log goes and how its metrics are labelled. The names are those of AWS's libraries.

use super::envelope::Envelope;
use crate::hook::request::Subject;
use crate::runtime::{CloudWatch, LogDestination, MetricLabels, region_or_default};

/// `None` if the request has no provider credentials in the clear, without which nothing can be sent.
pub(super) fn cloudwatch(
    envelope: &Envelope,
    subject: Option<&Subject>,
    type_name: &'static str,
) -> Option<CloudWatch> {
    let credentials = envelope.provider_credentials.clone()?;
    let region = region_or_default(None);
    let account = envelope.account_id.as_deref().unwrap_or("unknown");
    let stream = match (&envelope.stack_id, subject) {
        (Some(stack), Some(subject)) => format!("{stack}/{}", subject.logical_id),
        _ => format!("{account}-{region}"),
    };
    let point = subject.map_or("UNKNOWN", |subject| subject.action.invocation_point());
    Some(CloudWatch {
        credentials,
        region,
        log_destination: envelope.log_group.clone().map(|group| LogDestination::new(group, &stream)),
        metric_labels: MetricLabels {
            namespace: format!("{account}/{}", type_name.replace("::", "/")),
            dimensions: [("InvocationPoint", point), ("HookType", type_name)],
        },
    })
}
