//! The flags that `invoke`, `serve`, `test` and `stack` share: which handler runs, and in what pretended
//! account.
//!
//! A handler gets real credentials only with `--real-credentials`, and a project's type configuration only
//! if it is of the project's own type.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::{Bootstrap, Credentials, Handler, ResourceType, Settings};
use cfn_schema::Provider;
use serde_json::Value;

use crate::configuration;
use crate::project::{Project, TYPE_CONFIGURATION_FILE, read_value};

/// A flag's value of the form `NAME=COMMAND`: what is served, and the command that starts its handler.
#[derive(Clone)]
pub struct NamedCommand {
    pub name: String,
    program: String,
    args: Vec<String>,
}

impl NamedCommand {
    /// `usage` is the error for a value that lacks a part.
    pub fn parse(text: &str, usage: &'static str) -> Result<Self> {
        let (name, command) = text.split_once('=').context(usage)?;
        let words = shlex::split(command).context("a quote in the command is not closed")?;
        let (program, args) = words.split_first().context(usage)?;
        ensure!(!name.is_empty(), usage);

        Ok(Self { name: name.into(), program: program.clone(), args: args.to_vec() })
    }

    pub fn bootstrap(&self, timeout: Duration) -> Bootstrap {
        Bootstrap::new(&self.program).args(&self.args).timeout(timeout)
    }
}

fn parse_type(text: &str) -> Result<NamedCommand> {
    NamedCommand::parse(text, "write SCHEMA_FILE=COMMAND")
}

fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse()?;
    Ok(Duration::try_from_secs_f64(seconds)?)
}

/// Splits each argument of a repeated flag into its key and value.
///
/// This is not left to clap, whose error would quote the argument. Ours gives its position instead.
pub fn pairs<'a>(flag: &str, arguments: &'a [String]) -> Result<Vec<(&'a str, &'a str)>> {
    let mut pairs = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        match argument.split_once('=') {
            Some((key, value)) if !key.is_empty() => pairs.push((key, value)),
            _ => bail!("{flag} number {} is not of the form KEY=VALUE", index + 1),
        }
    }
    Ok(pairs)
}

/// A resource type that a command runs: its schema, and the program that handles it.
pub struct Subject {
    pub provider: Provider,
    pub bootstrap: Bootstrap,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Handler")]
pub struct HandlerArgs {
    /// Run this bootstrap, in any language, instead of the current project
    ///
    /// COMMAND is split into words as a shell would split it, but no shell runs it.
    #[arg(long = "type", value_name = "SCHEMA_FILE=COMMAND", value_parser = parse_type)]
    types: Vec<NamedCommand>,
    /// The Lambda function's timeout
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    pub timeout: Duration,
}

impl HandlerArgs {
    /// The current project, unless `--type` replaces it.
    pub fn project(&self) -> Result<Option<Project>> {
        if self.types.is_empty() { Ok(Some(Project::find()?)) } else { Ok(None) }
    }

    /// Whether `provider` is the project's own type. The project's inputs and type configuration may hold
    /// secrets, which another type's handler must not get.
    pub fn is_type_of(&self, project: &Project, provider: &Provider) -> bool {
        self.types.is_empty() || provider.schema().type_name == project.type_name
    }

    /// Each `--type`, or else the current project, which this builds.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        if let Some(project) = self.project()? {
            let provider = Provider::load(project.schema_path())?;
            let bootstrap = Bootstrap::new(project.build()?).timeout(self.timeout);
            return Ok(vec![Subject { provider, bootstrap }]);
        }

        let mut subjects = Vec::new();
        for spec in &self.types {
            let provider = Provider::load(&spec.name)?;
            let bootstrap = spec.bootstrap(self.timeout);
            subjects.push(Subject { provider, bootstrap });
        }
        Ok(subjects)
    }
}

/// The only one of `types`, for the commands that cannot run several.
pub fn single<T>(mut types: Vec<T>) -> Result<T> {
    ensure!(types.len() == 1, "this command takes one --type");
    Ok(types.remove(0))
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
    /// What the requests to all types share. The project's `type-configuration.json` is not part of that:
    /// [`Self::resource_types`] attaches it to the project's own type.
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.region.clone_from(&self.region);
        settings.account_id.clone_from(&self.account_id);
        settings.max_delay = self.max_delay;
        settings.type_configuration = self.type_configuration.as_deref().map(read_value).transpose()?;
        if self.real_credentials {
            settings.credentials = credentials_from_environment()?;
        }
        Ok(settings)
    }

    /// The types that `handler` names, ready to be invoked. Their type configurations fit their schemas.
    ///
    /// `settings` has the content of `--type-configuration`, which may be a pipe and so is read only once.
    /// `has_functions` says whether functions without a schema get it too.
    pub fn resource_types(
        &self,
        handler: &HandlerArgs,
        settings: &Settings,
        has_functions: bool,
    ) -> Result<Vec<ResourceType>> {
        let subjects = handler.subjects()?;
        if let (Some(file), Some(shared)) = (&self.type_configuration, &settings.type_configuration) {
            let providers: Vec<_> = subjects.iter().map(|subject| &subject.provider).collect();
            configuration::check_shared(file, shared, &providers, has_functions)?;
        }

        let mut types = Vec::new();
        for Subject { provider, bootstrap } in subjects {
            let configuration = self.projects_configuration(handler, &provider)?;
            let process = Handler::process(bootstrap.log_sink(!self.no_log_group));

            let mut resource = ResourceType::new(provider, process);
            if let Some(configuration) = configuration {
                resource = resource.with_type_configuration(configuration);
            }
            types.push(resource);
        }
        Ok(types)
    }

    /// The current project's type configuration, if `provider` is of its type and no flag replaces it.
    fn projects_configuration(&self, handler: &HandlerArgs, provider: &Provider) -> Result<Option<Value>> {
        let Ok(project) = Project::find() else {
            return Ok(None);
        };
        if self.type_configuration.is_some() || !handler.is_type_of(&project, provider) {
            return Ok(None);
        }

        let file = project.root.join(TYPE_CONFIGURATION_FILE);
        if file.exists() { Ok(Some(configuration::read_for(&file, provider)?)) } else { Ok(None) }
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
