//! Says which values of a request are secret: credentials, the type configuration and write-only properties.

use cfn_schema::{Schema, Secrets};

use super::envelope::Request;

/// The secrets of a request, even of one that is faulty and will not be served.
pub(super) fn of_request(request: &Request, schema: &Schema) -> Secrets {
    let data = &request.request_data;
    let mut secrets = Secrets::default();
    // A configuration often repeats the region or the account, and masking those would garble every ARN.
    for public in request.region.iter().chain(&request.aws_account_id) {
        secrets.leave_open(public);
    }
    for credentials in data.caller_credentials.iter().chain(&data.provider_credentials) {
        credentials.add_to(&mut secrets);
    }
    secrets.add_configuration(schema, &data.type_configuration);
    secrets.add_write_only(schema, &data.resource_properties);
    secrets.add_write_only(schema, &data.previous_resource_properties);
    secrets
}
