//! The benchmark's requests. They hold nothing random, so every subject and every run gets the same bytes.

use cfn_schema::stringify;
use serde_json::{Value, json};

/// Properties that make a request of 2 KB at `scale` 1. The arrays grow with the scale.
pub fn machine(scale: usize) -> Value {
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
pub fn bucket() -> Value {
    json!({
        "BucketName": "example-bucket",
        "VersioningConfiguration": { "Status": "Enabled" },
        "LifecycleConfiguration": { "Rules": [{ "Status": "Enabled", "ExpirationDate": "2030-01-01T00:00:00Z", "ObjectSizeGreaterThan": "1024" }] },
        "CorsConfiguration": { "CorsRules": [{ "AllowedMethods": ["GET"], "AllowedOrigins": ["*"], "MaxAge": 600 }] },
        "Tags": [{ "Key": "team", "Value": "web" }],
    })
}

/// A CREATE as a stack sends it, with its scalars as strings. A log group turns delivery on.
pub fn request(type_name: &str, properties: &Value, with_log_group: bool) -> Vec<u8> {
    // The secrets are padded to a realistic length, since the runtime has to mask them.
    let credentials = |key: &str| {
        json!({
            "accessKeyId": key,
            "secretAccessKey": format!("{key:s<40}"),
            "sessionToken": format!("{key:t<200}"),
        })
    };
    let stack =
        "arn:aws:cloudformation:us-east-1:123456789012:stack/bench/00000000-0000-4000-8000-0000000000aa";
    let mut request = json!({
        "action": "CREATE",
        "awsAccountId": "123456789012",
        "bearerToken": "00000000-0000-4000-8000-000000000001",
        "region": "us-east-1",
        "resourceType": type_name,
        "resourceTypeVersion": "00000001",
        "stackId": stack,
        "requestData": {
            "callerCredentials": credentials("DUMMYCALLERKEY"),
            "providerCredentials": with_log_group.then(|| credentials("DUMMYPROVIDERKEY")),
            "providerLogGroupName": with_log_group.then_some("bench-logs"),
            "logicalResourceId": "Machine",
            "resourceProperties": properties,
            "stackTags": { "team": "platform" },
            "systemTags": {
                "aws:cloudformation:logical-id": "Machine",
                "aws:cloudformation:stack-id": stack,
                "aws:cloudformation:stack-name": "bench",
            },
        },
    });
    stringify(&mut request);
    request.to_string().into_bytes()
}
