//! The flags that say what requests carry: the pretended account, and the type configurations.
//!
//! A handler gets real credentials only with `--real-credentials`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use cfn_local::hook::Hook;
use cfn_local::{Credentials, DynamicReferences, Handler, ResourceType, Settings};
use cfn_schema::HookSchema;

use crate::configuration::Configurations;
use crate::flags::{pairs, parse_seconds};
use crate::subject::Subject;

#[derive(clap::Args)]
#[command(next_help_heading = "Requests")]
pub struct RequestArgs {
    /// A JSON or YAML file with the type configuration [default: type-configuration.json in each project]
    ///
    /// With TYPE, such as Org::Svc::Res or Custom::Seed, only that type gets it. May be repeated. A hook's file
    /// has its Properties, or all that SetTypeConfiguration takes, with the failure mode and the filters.
    #[arg(long, value_name = "[TYPE=]FILE")]
    type_configuration: Vec<PathBuf>,
    /// Give a dynamic reference in a template or a type configuration its value
    ///
    /// For example, ssm:/shop/token=abc resolves {{resolve:ssm:/shop/token}}. The value is masked as a secret.
    /// May be repeated.
    #[arg(long, value_name = "REFERENCE=VALUE")]
    resolve: Vec<String>,
    /// Whether a reference without a value gets an invented one. It is no flag: a command sets it.
    #[arg(skip)]
    pub invents_references: bool,
    /// The region in requests
    #[arg(long, default_value = "us-east-1")]
    region: String,
    /// The account id in requests
    #[arg(long, value_name = "ID", default_value = "123456789012")]
    account_id: String,
    /// Send AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN instead of dummy credentials
    #[arg(long)]
    real_credentials: bool,
    /// Wait at most this long for a callback, whatever the handler asks for
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    max_delay: Option<Duration>,
    /// Send no provider credentials and no log group
    #[arg(long)]
    no_log_group: bool,
}

impl RequestArgs {
    /// What the requests to all types share. No type configuration is part of that.
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.region.clone_from(&self.region);
        settings.account_id.clone_from(&self.account_id);
        settings.max_delay = self.max_delay;
        settings.references = self.references()?;
        settings.invents_references = self.invents_references;
        if self.real_credentials {
            settings.credentials = credentials_from_environment()?;
        }
        Ok(settings)
    }

    /// The values of `--resolve`. Of a reference that is given twice, the last counts.
    fn references(&self) -> Result<DynamicReferences> {
        let mut references = DynamicReferences::default();
        for (name, value) in pairs("--resolve", &self.resolve)? {
            references.insert(name, value);
        }
        Ok(references)
    }

    /// Reads the files of `--type-configuration`. Call it once, since one may be a pipe.
    pub fn configurations(&self, subjects: &[Subject], schemaless: &[&str]) -> Result<Configurations> {
        Configurations::read(&self.type_configuration, subjects, schemaless, self.settings()?)
    }

    /// A type that is ready to be invoked, with a type configuration that fits its schema.
    pub fn resource_type(&self, subject: &Subject, configurations: &Configurations) -> Result<ResourceType> {
        let resource = ResourceType::new(subject.provider().clone(), self.process(subject));
        Ok(match configurations.of_type(subject)? {
            Some(configuration) => resource.with_type_configuration(configuration),
            None => resource,
        })
    }

    /// The same for a hook, whose schema is `schema`.
    pub fn hook(
        &self,
        subject: &Subject,
        schema: &HookSchema,
        configurations: &Configurations,
    ) -> Result<Hook> {
        configurations.set_up(Hook::new(schema.clone(), self.process(subject)), subject)
    }

    fn process(&self, subject: &Subject) -> Handler {
        Handler::process(subject.bootstrap.clone().log_sink(!self.no_log_group))
    }
}

/// The user's own credentials, for `--real-credentials`.
fn credentials_from_environment() -> Result<Credentials> {
    let access_key_id = required_variable("AWS_ACCESS_KEY_ID")?;
    let secret_access_key = required_variable("AWS_SECRET_ACCESS_KEY")?;
    // Long-lived keys have no token.
    let session_token = std::env::var("AWS_SESSION_TOKEN").unwrap_or_default();
    Ok(Credentials::new(access_key_id, secret_access_key, session_token))
}

fn required_variable(name: &str) -> Result<String> {
    const ADVICE: &str = "`eval \"$(aws configure export-credentials --format env)\"` sets it from a profile";
    // `ok` drops the cause, which would quote a value that is not Unicode.
    std::env::var(name).ok().with_context(|| format!("--real-credentials needs {name}; {ADVICE}"))
}
