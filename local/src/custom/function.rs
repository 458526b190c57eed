//! The Lambda function behind a custom resource: a handler, with the servers and the variables that it needs.
//!
//! A request of this protocol carries no credentials and no configuration, so they go into the environment of
//! the function's process.

use std::{fmt, io};

use cfn_schema::{Schema, Secrets};
use serde_json::{Value, json};
use tempfile::TempPath;

use super::bucket::Bucket;
use super::certificate::Certificate;
use super::lambda_api::LambdaApi;
use crate::pool::{Place, Pool};
use crate::resolved::ResolvedConfiguration;
use crate::{Bootstrap, Handler, Settings};

/// The keys of a request that hold properties.
const PROPERTIES: [&str; 2] = ["ResourceProperties", "OldResourceProperties"];

type Variables = Vec<(&'static str, String)>;

/// A Lambda function that serves custom resources.
///
/// Its process and its loopback servers start with the first request, and end when this is dropped. The process
/// gets the [`Settings`] in its environment: the credentials, the region, `CFN_TYPE_CONFIGURATION` and
/// `CFN_MAX_DELAY`. A closure gets none of them, and cannot invoke itself.
///
/// It serves as many requests at once as [`Bootstrap::concurrency`] allows, each with a process and servers of its
/// own. What a process sends to itself stays with that request and that process. A closure serves one at a time.
pub struct Function {
    /// The program. A process of this handler itself is never started from here.
    program: Handler,
    schema: Option<Schema>,
    type_configuration: Option<Value>,
    environments: Pool<Environment>,
}

impl Function {
    /// Any bootstrap, in any language, or a closure.
    pub fn new(handler: Handler) -> Self {
        let concurrency = handler.bootstrap().map_or(1, |bootstrap| bootstrap.concurrency);
        Self {
            program: handler,
            schema: None,
            type_configuration: None,
            environments: Pool::new(concurrency),
        }
    }

    /// Gives this function a type configuration that no other gets. One in the [`Settings`] takes precedence.
    #[must_use]
    pub fn with_type_configuration(mut self, configuration: Value) -> Self {
        self.type_configuration = Some(configuration);
        self
    }

    /// What the function finds in its environment and must not show: credentials and the type configuration.
    pub fn environment_secrets(&self, settings: &Settings) -> Secrets {
        self.secrets(&Value::Null, settings)
    }

    /// The handler of a resource type, whose schema says which properties are secret.
    pub(crate) fn of_type(handler: Handler, schema: Schema, type_configuration: Option<Value>) -> Self {
        Self { schema: Some(schema), type_configuration, ..Self::new(handler) }
    }

    /// Waits until there is room for one more request. Other settings than last time need a new process.
    pub(super) async fn reserve(&self, settings: &Settings) -> Place<'_, Environment> {
        let variables = self.variables(settings);
        self.environments.place(|idle| idle.variables == variables).await
    }

    /// The environment in a [reserved](Self::reserve) place. If the place is empty, this starts one.
    pub(super) async fn enter<'p>(
        &self,
        place: &'p mut Place<'_, Environment>,
        settings: &Settings,
    ) -> io::Result<&'p Environment> {
        let environment = match place.content.take() {
            Some(running) => running,
            None => Environment::start(&self.program, self.variables(settings)).await?,
        };
        Ok(place.content.insert(environment))
    }

    /// The function's own process, for requests of the registry's protocol.
    pub(crate) async fn handler(&self, settings: &Settings) -> io::Result<Handler> {
        let mut place = self.reserve(settings).await;
        let environment = self.enter(&mut place, settings).await?;
        Ok(environment.handler.share())
    }

    /// Whether a process has made a call to Lambda that the stand-in does not serve.
    pub(crate) async fn needs_real_lambda(&self) -> bool {
        let was_refused = |environment: &Environment| environment.lambda_api.refusals() > 0;
        self.environments.when_idle(|idle| idle.iter().any(was_refused)).await
    }

    fn type_configuration(&self, settings: &Settings) -> Option<ResolvedConfiguration> {
        let written = settings.type_configuration.as_ref().or(self.type_configuration.as_ref())?;
        Some(ResolvedConfiguration::new(written, settings))
    }

    fn variables(&self, settings: &Settings) -> Variables {
        let configuration = self.type_configuration(settings).map(|resolved| resolved.value);
        let mut variables = settings.variables(configuration.as_ref());
        if let Some(delay) = settings.max_delay {
            variables.push(("CFN_MAX_DELAY", delay.as_secs_f64().to_string()));
        }
        variables
    }

    /// All that the function gets with a request and must not show.
    pub(super) fn secrets(&self, request: &Value, settings: &Settings) -> Secrets {
        let mut secrets = self.evident_secrets(request, settings);
        if let Some(configuration) = self.type_configuration(settings) {
            secrets.include(&configuration.secrets);
        }
        secrets
    }

    /// The secrets that the function can recognise: the credentials, the type configuration and the write-only
    /// values. It cannot tell which parts of the configuration came from dynamic references.
    pub(super) fn evident_secrets(&self, request: &Value, settings: &Settings) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.leave_open(&settings.region);
        secrets.leave_open(&settings.account_id);
        secrets.add_all(&json!(settings.credentials));

        let configuration = self.type_configuration(settings).map_or(Value::Null, |resolved| resolved.value);
        match &self.schema {
            Some(schema) => {
                secrets.add_configuration(schema, &configuration);
                for key in PROPERTIES {
                    secrets.add_write_only(schema, &request[key]);
                }
            }
            None => secrets.add_all(&configuration),
        }
        secrets
    }

    /// A request as it may be shown.
    pub(super) fn mask_request(&self, request: &Value, secrets: &Secrets) -> Value {
        let mask = |key: &str, value: &Value| match &self.schema {
            Some(schema) if PROPERTIES.contains(&key) => secrets.mask_model(schema, value),
            _ => secrets.mask_value(value),
        };
        let entries = request.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key, mask(key, value))).collect()
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.program).finish()
    }
}

/// A function that is ready for requests, one at a time.
pub(super) struct Environment {
    /// This field is first, so that the process is killed before its servers stop.
    pub handler: Handler,
    pub bucket: Bucket,
    pub lambda_api: LambdaApi,
    variables: Variables,
    /// The file that `SSL_CERT_FILE` names. It is removed when this is dropped.
    _bundle: Option<TempPath>,
}

impl Environment {
    async fn start(program: &Handler, variables: Variables) -> io::Result<Self> {
        let certificate = Certificate::generate()?;
        let bucket = Bucket::start(certificate.acceptor.clone()).await?;
        let lambda_api = LambdaApi::start(program.bootstrap().and_then(own_lambda_endpoint)).await?;
        let Some(bootstrap) = program.bootstrap() else {
            return Ok(Self { handler: program.share(), bucket, lambda_api, variables, _bundle: None });
        };

        let bundle = certificate.write_bundle(bootstrap.variable("SSL_CERT_FILE").map(Into::into))?;
        // Such a function has no provider's log group, so its calls to CloudWatch are its own business.
        let mut bootstrap = bootstrap.clone().log_sink(false);
        // The servers keep track of one request, so they can serve only one process.
        bootstrap = bootstrap.concurrency(1);
        bootstrap = bootstrap.env("SSL_CERT_FILE", &bundle).env("AWS_ENDPOINT_URL_LAMBDA", lambda_api.url());
        for (name, value) in &variables {
            bootstrap = bootstrap.default_env(name, value);
        }
        Ok(Self {
            handler: Handler::process(bootstrap),
            bucket,
            lambda_api,
            variables,
            _bundle: Some(bundle),
        })
    }
}

/// Where the user has pointed the function's calls to Lambda.
fn own_lambda_endpoint(bootstrap: &Bootstrap) -> Option<hyper::Uri> {
    let endpoint = bootstrap.variable("AWS_ENDPOINT_URL_LAMBDA").or(bootstrap.variable("AWS_ENDPOINT_URL"))?;
    endpoint.to_str()?.parse().ok()
}
