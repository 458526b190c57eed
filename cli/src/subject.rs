//! The flags that choose which handler runs, and in what pretended account.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::{Bootstrap, Credentials, Handler, ResourceType, Settings};
use cfn_schema::Provider;
use serde_json::Value;

use crate::project::{Project, TYPE_CONFIGURATION_FILE, read_value};

/// A schema file and the command that starts its handler.
#[derive(Clone)]
pub struct TypeSpec {
    schema: PathBuf,
    command: Vec<String>,
}

fn parse_type(text: &str) -> Result<TypeSpec> {
    let (schema, command) = text.split_once('=').context("write SCHEMA_FILE=COMMAND")?;
    let command = shlex::split(command).context("a quote in the command is not closed")?;
    ensure!(!schema.is_empty() && !command.is_empty(), "write SCHEMA_FILE=COMMAND");
    Ok(TypeSpec { schema: schema.into(), command })
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Handler")]
pub struct HandlerArgs {
    /// Run this bootstrap, in any language, instead of the current project
    ///
    /// COMMAND is split into words as a shell would split it, but no shell runs it.
    #[arg(long = "type", value_name = "SCHEMA_FILE=COMMAND", value_parser = parse_type)]
    types: Vec<TypeSpec>,
    /// The Lambda function's timeout
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
}

impl HandlerArgs {
    /// The current project, unless `--type` replaces it.
    pub fn project(&self) -> Result<Option<Project>> {
        self.types.is_empty().then(Project::find).transpose()
    }

    /// Whether `provider` is the project's own type. The project's inputs and type configuration may hold
    /// secrets, which another type's handler must not get.
    pub fn is_type_of(&self, project: &Project, provider: &Provider) -> bool {
        self.types.is_empty() || provider.schema().type_name == project.type_name
    }

    /// Each `--type`, or else the current project, built.
    pub fn bootstraps(&self) -> Result<Vec<(Provider, Bootstrap)>> {
        if let Some(project) = self.project()? {
            let provider = Provider::load(project.schema_path())?;
            return Ok(vec![(provider, Bootstrap::new(project.build()?).timeout(self.timeout))]);
        }
        let bootstrap =
            |spec: &TypeSpec| Bootstrap::new(&spec.command[0]).args(&spec.command[1..]).timeout(self.timeout);
        self.types.iter().map(|spec| Ok((Provider::load(&spec.schema)?, bootstrap(spec)))).collect()
    }
}

/// The only one of `types`.
pub fn single<T>(mut types: Vec<T>) -> Result<T> {
    match (types.pop(), types.is_empty()) {
        (Some(only), true) => Ok(only),
        _ => bail!("this command takes one --type"),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Requests")]
pub struct RequestArgs {
    /// A JSON or YAML file with the type configuration [default: type-configuration.json in the project]
    #[arg(long, value_name = "FILE")]
    type_configuration: Option<PathBuf>,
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
    /// What all types share. The project's own configuration comes with its type, in `resource_types`.
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.region.clone_from(&self.region);
        settings.account_id.clone_from(&self.account_id);
        settings.max_delay = self.max_delay;
        settings.type_configuration = self.type_configuration.as_deref().map(read_value).transpose()?;
        if self.real_credentials {
            let advice = "`eval \"$(aws configure export-credentials --format env)\"` sets it from a profile";
            let variable = |name| {
                std::env::var(name).ok().with_context(|| format!("--real-credentials needs {name}; {advice}"))
            };
            let token = variable("AWS_SESSION_TOKEN").unwrap_or_default();
            settings.credentials =
                Credentials::new(variable("AWS_ACCESS_KEY_ID")?, variable("AWS_SECRET_ACCESS_KEY")?, token);
        }
        Ok(settings)
    }

    /// The types that `handler` names, ready to be invoked.
    pub fn resource_types(&self, handler: &HandlerArgs) -> Result<Vec<ResourceType>> {
        let mut types = Vec::new();
        for (provider, bootstrap) in handler.bootstraps()? {
            let configuration = self.projects_configuration(handler, &provider)?;
            let resource =
                ResourceType::new(provider, Handler::process(bootstrap.log_sink(!self.no_log_group)));
            types.push(match configuration {
                Some(configuration) => resource.with_type_configuration(configuration),
                None => resource,
            });
        }
        Ok(types)
    }

    /// The current project's type configuration, if `provider` is of its type.
    fn projects_configuration(&self, handler: &HandlerArgs, provider: &Provider) -> Result<Option<Value>> {
        let Ok(project) = Project::find() else { return Ok(None) };
        let is_own_type = handler.is_type_of(&project, provider);
        let file = project.root.join(TYPE_CONFIGURATION_FILE);
        let applies = is_own_type && self.type_configuration.is_none() && file.exists();
        applies.then(|| read_value(&file)).transpose()
    }
}
