//! AWS's partitions. Requests name only the region.

/// A group of regions with its own ARNs and domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// The second field of an ARN, such as `aws-cn`.
    pub name: &'static str,
    /// The domain of the service endpoints, such as `amazonaws.com.cn`.
    pub url_suffix: &'static str,
}

impl Partition {
    /// The partition of a region. An unknown region is taken to be commercial.
    pub fn of(region: &str) -> Self {
        let known = [
            ("cn-", "aws-cn", "amazonaws.com.cn"),
            ("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
            ("eusc-", "aws-eusc", "amazonaws.eu"),
            ("us-gov-", "aws-us-gov", "amazonaws.com"),
            ("us-iso-", "aws-iso", "c2s.ic.gov"),
            ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
            ("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
        ];
        let found = known.into_iter().find(|(prefix, ..)| region.starts_with(prefix));
        let (_, name, url_suffix) = found.unwrap_or(("", "aws", "amazonaws.com"));
        Self { name, url_suffix }
    }
}
