//! Invents the values that nobody has given, and recognises them afterwards.
//!
//! A value depends only on what it stands for and on the region and the account, so it is the same in every
//! deployment. Changing one here would update, or even replace, the resources of users' stacks.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hasher;

use cfn_local::DynamicReferences;
use cfn_schema::{MASK, Partition, Shape, scalar_text};
use fnv::FnvHasher;
use serde_json::Value;

use crate::progress::Invention;
use crate::stack_id::home_of;
use crate::template::evaluate::Expected;

const LIST_LENGTH: usize = 3;

/// What the ids of these types begin with.
const ID_PREFIXES: [(&str, &str); 5] = [
    ("AWS::EC2::Image", "ami"),
    ("AWS::EC2::Instance", "i"),
    ("AWS::EC2::SecurityGroup", "sg"),
    ("AWS::EC2::Subnet", "subnet"),
    ("AWS::EC2::VPC", "vpc"),
];

/// The common types whose `Ref` is an ARN.
const NAMED_BY_ARN: [&str; 16] = [
    "AWS::CertificateManager::Certificate",
    "AWS::CloudFormation::Stack",
    "AWS::ECS::Service",
    "AWS::ECS::TaskDefinition",
    "AWS::ElasticLoadBalancingV2::Listener",
    "AWS::ElasticLoadBalancingV2::LoadBalancer",
    "AWS::ElasticLoadBalancingV2::TargetGroup",
    "AWS::IAM::ManagedPolicy",
    "AWS::Lambda::Alias",
    "AWS::Lambda::LayerVersion",
    "AWS::Lambda::Version",
    "AWS::SNS::Topic",
    "AWS::SecretsManager::Secret",
    "AWS::Serverless::LayerVersion",
    "AWS::Serverless::StateMachine",
    "AWS::StepFunctions::StateMachine",
];

/// What a value is invented for.
pub(crate) struct Subject<'s> {
    /// The flag that would give it.
    flag: &'static str,
    /// What that flag calls it.
    name: String,
    /// The type of the resource that it belongs to, or empty.
    type_name: &'s str,
    /// Its own name, which hints at its form. Empty for the id of a resource.
    hint: &'s str,
}

impl<'s> Subject<'s> {
    /// The `Ref` or an attribute of the mock that `--mock` calls `target`.
    pub fn of_mock(target: &str, type_name: &'s str, attribute: Option<&'s str>) -> Self {
        let name = attribute.map_or(target.into(), |attribute| format!("{target}.{attribute}"));
        Self { flag: "--mock", name, type_name, hint: attribute.unwrap_or_default() }
    }

    pub fn of_export(name: &'s str) -> Self {
        Self { flag: "--export", name: name.into(), type_name: "", hint: name }
    }

    /// A parameter whose value in SSM has a type such as `AWS::EC2::Image::Id`.
    pub fn of_parameter(name: &'s str, value_type: &'s str) -> Self {
        let (type_name, hint) =
            value_type.strip_suffix("::Id").map_or(("", name), |type_name| (type_name, ""));
        Self { flag: "--parameter", name: name.into(), type_name, hint }
    }
}

#[derive(Clone)]
pub(crate) struct Inventor {
    region: String,
    account: String,
    /// What has been invented since this was last taken, by flag and name.
    pub inventions: BTreeMap<(&'static str, String), Invention>,
    /// For each invented text, a part that is unlikely to stand in any other.
    marks: HashSet<String>,
    /// The invented texts that have no such part, such as numbers.
    plain_words: HashSet<String>,
    /// The marks of the texts that stand for more than a mock's name, so that a rule could judge them wrongly.
    guesses: HashSet<String>,
    /// While this is set, each value gets a mark, so that it can be told from a real one afterwards.
    pub marks_everything: bool,
}

impl Inventor {
    pub fn new(root_id: &str) -> Self {
        let home = home_of(root_id);
        Self {
            region: home.region.into(),
            account: home.account.into(),
            inventions: BTreeMap::new(),
            marks: HashSet::new(),
            plain_words: HashSet::new(),
            guesses: HashSet::new(),
            marks_everything: false,
        }
    }

    /// Invents a string, or a list of them, and notes that for the user.
    pub fn invent(&mut self, subject: &Subject, expected: Expected) -> Value {
        let value = if expected.is_list() {
            let item =
                |index| self.scalar(subject, &format!("{}[{index}]", subject.name), expected.item(index));
            (0..LIST_LENGTH).map(item).collect()
        } else {
            Value::from(self.scalar(subject, &subject.name, expected))
        };
        self.note(subject.flag, &subject.name, scalar_text(&value).map_or(value.to_string(), String::from));
        value
    }

    /// The physical id of a mock. It is not noted, since the mock's events show it.
    pub fn physical_id(&mut self, subject: &Subject) -> String {
        self.scalar(subject, &subject.name, Expected::Anything)
    }

    /// Invents the value of a dynamic reference, which is never shown.
    pub fn secret(&mut self, reference: &str) -> String {
        let secret = DynamicReferences::invented(reference);
        self.marks.insert(secret.clone());
        self.note("--resolve", reference, MASK.into());
        secret
    }

    /// Whether a text is invented, or is made from one that is. A plain word is not recognised.
    pub fn has_made(&self, text: &str) -> bool {
        self.marks.iter().any(|mark| text.contains(mark))
    }

    /// Like [`has_made`](Self::has_made), and also true for a plain word that a template may have too.
    pub fn may_have_made(&self, text: &str) -> bool {
        self.plain_words.contains(text) || self.has_made(text)
    }

    /// Whether a text in this place is invented, and is more than the name or the ARN of a mock.
    pub fn is_guess(&self, text: &str, expected: Expected) -> bool {
        let takes_no_name = word_for(expected).is_some() && self.has_made(text);
        takes_no_name || self.guesses.iter().any(|mark| text.contains(mark))
    }

    /// The value for a place that takes no free text.
    pub fn word_for(&mut self, expected: Expected) -> Option<String> {
        Some(self.plain_word(&word_for(expected)?))
    }

    fn plain_word(&mut self, word: &str) -> String {
        self.plain_words.insert(word.into());
        word.into()
    }

    fn note(&mut self, flag: &'static str, name: &str, value: String) {
        let invention = Invention { flag: flag.into(), name: name.into(), value };
        self.inventions.entry((flag, name.into())).or_insert(invention);
    }

    fn scalar(&mut self, subject: &Subject, seed: &str, expected: Expected) -> String {
        let word = if subject.hint.ends_with("Port") { Some("8080".into()) } else { word_for(expected) };
        if let Some(word) = word.as_ref().filter(|_| !self.marks_everything) {
            return self.plain_word(word);
        }

        let mut hasher = FnvHasher::default();
        hasher.write(seed.as_bytes());
        // FNV mixes its low bits badly, so the two halves are folded.
        let hash = (hasher.finish() >> 32) as u32 ^ hasher.finish() as u32;
        if let Some(address) = address(subject.hint, hash) {
            self.marks.insert(address.clone());
            self.guesses.insert(address.clone());
            return address;
        }
        let mark = format!("{hash:08x}");
        let text = self.text(subject, &mark);
        if word.is_some() || subject.flag != "--mock" {
            self.guesses.insert(mark.clone());
        }
        self.marks.insert(mark);
        text
    }

    fn text(&self, Subject { type_name, hint, .. }: &Subject, mark: &str) -> String {
        let name = format!("mock-{mark}");
        let is_id = hint.is_empty();
        let is_published = type_name.starts_with("AWS::Serverless::") && ["Alias", "Version"].contains(hint);
        let is_named_by_arn = is_published || (is_id && NAMED_BY_ARN.contains(type_name));
        let hint = hint.to_lowercase();
        let hint = hint.trim_end_matches('s');
        match ID_PREFIXES.iter().find(|(prefixed, _)| prefixed == type_name) {
            Some((_, prefix)) if is_id => format!("{prefix}-000000000{mark}"),
            _ if hint.ends_with("arn") || is_named_by_arn => self.arn(type_name, &name),
            _ if hint.ends_with("url") => format!("https://{name}.example.com"),
            _ => name,
        }
    }

    fn arn(&self, type_name: &str, name: &str) -> String {
        let Self { region, account, .. } = self;
        let partition = Partition::of(region).name;
        let type_name = type_name.to_lowercase();
        let words: Vec<&str> = type_name.split("::").collect();
        let rest = match words[..] {
            ["aws", "s3", _] => format!("s3:::{name}"),
            ["aws", "iam", "managedpolicy"] => format!("iam::{account}:policy/{name}"),
            ["aws", "iam", kind] => format!("iam::{account}:{kind}/{name}"),
            ["aws", "lambda" | "serverless", "function"] => {
                format!("lambda:{region}:{account}:function:{name}")
            }
            ["aws", "lambda" | "serverless", "layerversion"] => {
                format!("lambda:{region}:{account}:layer:{name}:1")
            }
            ["aws", "stepfunctions" | "serverless", "statemachine"] => {
                format!("states:{region}:{account}:stateMachine:{name}")
            }
            ["aws", service @ ("sns" | "sqs"), _] => format!("{service}:{region}:{account}:{name}"),
            ["aws", "secretsmanager", _] => format!("secretsmanager:{region}:{account}:secret:{name}"),
            ["aws", service, kind] => format!("{service}:{region}:{account}:{kind}/{name}"),
            _ => format!("mock:{region}:{account}:resource/{name}"),
        };
        format!("arn:{partition}:{rest}")
    }
}

fn word_for(expected: Expected) -> Option<String> {
    match expected.shape()? {
        Shape::Boolean => Some("false".into()),
        Shape::Enum(values) => values.first().cloned(),
        Shape::Integer | Shape::Number => Some("1".into()),
        _ => None,
    }
}

/// An address or a block of them, if the name asks for one. They are private, or meant for documentation.
fn address(hint: &str, hash: u32) -> Option<String> {
    let [first, second, third, _] = hash.to_be_bytes();
    let lowercase = hint.to_lowercase();
    if lowercase.contains("cidr") && lowercase.contains("ipv6") {
        Some(format!("2001:db8:{first:x}{second:02x}:{third:x}00::/56"))
    } else if lowercase.contains("cidr") {
        Some(format!("10.{first}.0.0/16"))
    } else if hint.ends_with("Ip") || lowercase.contains("ipaddress") {
        Some(format!("10.{first}.{second}.{}", third.clamp(1, 254)))
    } else {
        None
    }
}
