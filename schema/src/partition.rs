//! Finds a region's partition. ARNs and endpoints depend on it, but a request names only the region.

/// A group of regions with its own ARNs and domain.
///
/// ```
/// let partition = cfn_schema::Partition::of("cn-north-1");
/// assert_eq!(partition.name, "aws-cn");
/// assert_eq!(partition.url_suffix, "amazonaws.com.cn");
/// ```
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
        for (region_prefix, name, url_suffix) in known {
            if region.starts_with(region_prefix) {
                return Self { name, url_suffix };
            }
        }
        Self { name: "aws", url_suffix: "amazonaws.com" }
    }
}
