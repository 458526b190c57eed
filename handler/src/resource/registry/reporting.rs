//! Says where a request's log goes and how its metrics are labelled.

use super::envelope::Request;
use crate::resource::action::Action;
use crate::runtime::{CloudWatch, LogDestination, MetricLabels, region_or_default};

/// `None` if the request has no provider credentials, without which nothing can be sent.
pub(super) fn cloudwatch(request: &Request, type_name: &'static str) -> Option<CloudWatch> {
    let data = &request.request_data;
    let credentials = data.provider_credentials.clone()?;
    let region = region_or_default(request.region.clone());
    let group = data.provider_log_group_name.clone().filter(|group| !group.is_empty());
    let log_destination = group.map(|group| LogDestination::new(group, &stream_name(request, &region)));
    let action = request.action.map_or("UNKNOWN", Action::name);
    let dimensions = [("Action", action), ("ResourceType", type_name)];
    Some(CloudWatch {
        credentials,
        region,
        log_destination,
        metric_labels: MetricLabels { namespace: type_name.replace("::", "/"), dimensions },
    })
}

/// The name that AWS's Python and TypeScript plugins use.
fn stream_name(request: &Request, region: &str) -> String {
    match (&request.stack_id, &request.request_data.logical_resource_id) {
        (Some(stack), Some(logical_id)) => format!("{stack}/{logical_id}"),
        _ => format!("{}-{region}", request.aws_account_id.as_deref().unwrap_or("unknown")),
    }
}
