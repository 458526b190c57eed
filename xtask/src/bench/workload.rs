//! The benchmark's requests. They hold nothing random, so every subject and every run gets the same bytes.

use cfn_schema::stringify;
use serde_json::{Value, json};

const STACK: &str =
    "arn:aws:cloudformation:us-east-1:123456789012:stack/bench/00000000-0000-4000-8000-0000000000aa";
const TOKEN: &str = "00000000-0000-4000-8000-000000000001";

/// A request as a stack sends it, with its scalars as strings.
pub struct Workload {
    pub request: Value,
    pub expectation: Expectation,
}

/// What a subject must make of a request.
pub enum Expectation {
    /// SUCCESS, with this model.
    Model(Value),
    /// SUCCESS at the `ResponseURL`.
    Uploaded,
    /// A hook's SUCCESS.
    Approved,
}

impl Workload {
    /// A CREATE of the benchmark's own type.
    pub fn machine(scale: usize) -> Self {
        Self::create("Bench::Compute::Machine", machine(scale))
    }

    pub fn bucket() -> Self {
        Self::create("AWS::S3::Bucket", bucket())
    }

    fn create(type_name: &str, properties: Value) -> Self {
        let mut request = json!({
            "action": "CREATE",
            "awsAccountId": "123456789012",
            "bearerToken": TOKEN,
            "region": "us-east-1",
            "resourceType": type_name,
            "resourceTypeVersion": "00000001",
            "stackId": STACK,
            "requestData": {
                "callerCredentials": credentials("DUMMYCALLERKEY"),
                "logicalResourceId": "Machine",
                "resourceProperties": properties,
                "stackTags": { "team": "platform" },
                "systemTags": {
                    "aws:cloudformation:logical-id": "Machine",
                    "aws:cloudformation:stack-id": STACK,
                    "aws:cloudformation:stack-name": "bench",
                },
            },
        });
        stringify(&mut request);
        Self { request, expectation: Expectation::Model(properties) }
    }

    /// Turns the delivery of logs and metrics on, as it is for a registered type.
    pub fn with_log_group(mut self) -> Self {
        self.request["requestData"]["providerCredentials"] = credentials("DUMMYPROVIDERKEY");
        self.request["requestData"]["providerLogGroupName"] = "bench-logs".into();
        self
    }

    pub fn names_log_group(&self) -> bool {
        self.request["requestData"]["providerLogGroupName"].is_string()
    }

    /// A Create of the benchmark's own type, to be answered at `server`.
    pub fn custom_resource(server: &str) -> Self {
        let mut request = json!({
            "LogicalResourceId": "Machine",
            "RequestId": TOKEN,
            "RequestType": "Create",
            "ResourceProperties": machine(1),
            "ResourceType": "Custom::Machine",
            "ResponseURL": format!("{server}/answers/machine?X-Amz-Signature={:0<64}", ""),
            "StackId": STACK,
        });
        stringify(&mut request);
        Self { request, expectation: Expectation::Uploaded }
    }

    /// The creation of an encrypted volume, for a registered hook that has a log group.
    pub fn hook() -> Self {
        let volume = json!({ "AvailabilityZone": "us-east-1a", "Encrypted": "true", "Size": "100" });
        let request = json!({
            "actionInvocationPoint": "CREATE_PRE_PROVISION",
            "awsAccountId": "123456789012",
            "changeSetId": null,
            "clientRequestToken": TOKEN,
            "hookModel": {},
            "hookTypeName": "Example::Storage::Encrypted",
            "hookTypeVersion": "00000001",
            "requestContext": { "invocation": 1, "callbackContext": null },
            "requestData": {
                "callerCredentials": credentials("DUMMYCALLERKEY").to_string(),
                "providerCredentials": credentials("DUMMYPROVIDERKEY").to_string(),
                "providerLogGroupName": "bench-logs",
                "targetLogicalId": "Volume",
                "targetModel": { "resourceProperties": volume },
                "targetName": "AWS::EC2::Volume",
                "targetType": "AWS::EC2::Volume",
            },
            "stackId": STACK,
        });
        Self { request, expectation: Expectation::Approved }
    }
}

/// Properties that make a request of 2 KB at `scale` 1. The arrays grow with the scale.
fn machine(scale: usize) -> Value {
    let many = |count: usize, item: &dyn Fn(usize) -> Value| (0..count * scale).map(item).collect::<Value>();
    let volume = |index: usize| {
        json!({
            "Device": format!("/dev/sd{index}"),
            "Kind": "ssd",
            "SizeGib": 100 + index,
            "Iops": 3000,
            "Encrypted": true,
            "KeptOnDelete": false,
        })
    };
    json!({
        "Name": "web-1", "Image": "image-0123456789abcdef0", "Cores": 2, "Load": 0.75, "Monitored": true,
        "Firewalls": many(2, &|n| format!("firewall-{n:011x}").into()),
        "BootVolume": [volume(0)],
        "Volumes": many(2, &volume),
        "Cards": many(1, &|n| json!({ "Slot": n, "Subnet": format!("subnet-{n:017x}"), "Public": false })),
        "Labels": many(4, &|n| json!({ "Key": format!("key-{n}"), "Value": format!("value-{n}") })),
    })
}

/// Properties of `AWS::S3::Bucket`, two of which must match a pattern.
fn bucket() -> Value {
    json!({
        "BucketName": "example-bucket",
        "VersioningConfiguration": { "Status": "Enabled" },
        "LifecycleConfiguration": { "Rules": [{ "Status": "Enabled", "ExpirationDate": "2030-01-01T00:00:00Z", "ObjectSizeGreaterThan": "1024" }] },
        "CorsConfiguration": { "CorsRules": [{ "AllowedMethods": ["GET"], "AllowedOrigins": ["*"], "MaxAge": 600 }] },
        "Tags": [{ "Key": "team", "Value": "web" }],
    })
}

/// The secrets are padded to a realistic length, since the runtime has to mask them.
fn credentials(key: &str) -> Value {
    json!({
        "accessKeyId": key,
        "secretAccessKey": format!("{key:s<40}"),
        "sessionToken": format!("{key:t<200}"),
    })
}
