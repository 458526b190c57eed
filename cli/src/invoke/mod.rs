//! `cargo cfn invoke`: runs one operation to its end, and shows each call and the result.
//!
//! An UPDATE is preceded by a READ unless its previous properties are given, and a LIST is followed
//! through all its pages. Whatever is printed has its secrets masked. `custom` sends the request of a
//! `Custom::` resource instead, and `hook` asks a hook.

mod custom;
mod file;
mod hook;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::{Action, Event, Operation, ResourceType, Settings, Status};
use cfn_schema::Secrets;
use serde_json::{Value, json};

use crate::call;
use crate::output::{self, Format, PLAIN, paint};
use crate::requests::RequestArgs;
use crate::subject::HandlerArgs;
use crate::workspace::wrong_kind;
use file::InputFile;

const NO_PREVIOUS: &str =
    "UPDATE was not sent, since READ did not give the previous properties; give them with --previous FILE";

/// Run one operation the way CloudFormation would, and follow it to its end
#[derive(clap::Args)]
pub struct Args {
    /// CREATE, READ, UPDATE, DELETE or LIST, in any letter case
    action: Action,
    /// The properties, in JSON or YAML; `-` reads standard input [default: none]
    ///
    /// A file for `cfn invoke`, with `desiredResourceState`, works too. A hook takes a template, an input file
    /// of `cfn test`, or with --target the properties of a resource.
    file: Option<PathBuf>,
    /// The properties before an UPDATE [default: the result of a READ]; for a hook, these or the previous template
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
    /// Send the request of a Custom:: resource, which has only CREATE, UPDATE and DELETE
    #[arg(long)]
    custom: bool,
    /// The custom resource to update or delete [default: the identifier in the properties]
    #[arg(long, value_name = "ID", requires = "custom")]
    physical_id: Option<String>,
    /// What a hook is to judge: a resource type, STACK or CHANGE_SET [default: all that FILE has]
    #[arg(long, value_name = "NAME", conflicts_with = "custom")]
    target: Option<String>,
    /// Send the request of a Lambda hook, which finds its configuration and credentials in its environment
    #[arg(long, conflicts_with = "custom")]
    lambda: bool,
    /// Print the last event as JSON, and the rest to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    handler: HandlerArgs,
    #[command(flatten)]
    request: RequestArgs,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    if args.custom {
        custom::check_arguments(args.action, args.physical_id.as_deref())?;
    }

    let mut settings = args.request.settings()?;
    let file = args.file.as_deref().map(InputFile::read).transpose()?;
    let previous = args.previous.as_deref().map(InputFile::read).transpose()?;
    let subject = args.handler.subject()?;
    let configurations = args.request.configurations(std::slice::from_ref(&subject), &[])?;
    if let Some(schema) = subject.hook() {
        let hook = args.request.hook(&subject, schema, &configurations)?;
        return hook::run(&args, hook, &settings, file, previous).await;
    }
    if args.lambda || args.target.is_some() {
        return Err(wrong_kind(if args.lambda { "--lambda" } else { "--target" }, subject.type_name()));
    }

    let mut input = Input::new(file, previous);
    let resource = args.request.resource_type(&subject, &configurations)?;
    if let Some(configuration) = input.type_configuration.take() {
        cfn_local::check_type_configuration(resource.provider(), &configuration)
            .map_err(|fault| anyhow::anyhow!("`typeConfiguration` in the input: {fault}"))?;
        settings.type_configuration = Some(configuration);
    }

    let format = Format::from_json_flag(args.json);
    let invoker = Invoker { resource, settings, format };
    if args.custom {
        return custom::run(&invoker, args.action, args.physical_id, input).await;
    }

    let mut operation = Operation::new(args.action, input.properties.clone());
    if args.action == Action::Update {
        let previous = match input.previous {
            Some(previous) => previous,
            None => invoker.read_previous(input.properties).await?,
        };
        operation = operation.previous(previous);
    }

    invoker.announce(&format!("{} {}", args.action, invoker.resource.schema().type_name));
    let ending = match args.action {
        Action::List => invoker.list_all_pages(operation).await?,
        _ => invoker.run(operation).await?,
    };

    print_result(&ending.shown, format);
    Ok(if ending.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// What the user's files give for the request.
struct Input {
    properties: Value,
    previous: Option<Value>,
    type_configuration: Option<Value>,
}

impl Input {
    fn new(file: Option<InputFile>, previous: Option<InputFile>) -> Self {
        let mut file = file.map_or(json!({}), |file| file.value);
        let previous = previous.map(|file| file.value);

        let is_for_cfn_invoke = file.get("desiredResourceState").is_some();
        if !is_for_cfn_invoke {
            return Self { properties: file, previous, type_configuration: None };
        }
        Self {
            properties: take(&mut file, "desiredResourceState").unwrap_or(json!({})),
            previous: previous.or(take(&mut file, "previousResourceState")),
            type_configuration: take(&mut file, "typeConfiguration"),
        }
    }
}

/// Takes a key's value out of an object. `null` counts as absent.
fn take(object: &mut Value, key: &str) -> Option<Value> {
    match object.get_mut(key)?.take() {
        Value::Null => None,
        value => Some(value),
    }
}

/// How an operation ended.
struct Ending {
    /// The last event as the handler sent it, secrets included.
    event: Event,
    /// What may be printed of it.
    shown: Value,
}

impl Ending {
    fn is_success(&self) -> bool {
        self.event.status() == Status::Success
    }
}

/// Runs operations on one handler, and prints each call as it ends.
struct Invoker {
    resource: ResourceType,
    settings: Settings,
    format: Format,
}

impl Invoker {
    fn announce(&self, operation: &str) {
        self.format.progress().line(paint(PLAIN, operation));
    }

    async fn run(&self, operation: Operation) -> Result<Ending> {
        let stream = self.format.progress();
        let event = operation.run(&self.resource, &self.settings, |ended| call::print(ended, stream)).await?;
        let shown = event.masked(self.resource.schema());
        Ok(Ending { event, shown })
    }

    /// The properties before an UPDATE to `desired`, as READ gives them.
    ///
    /// If `desired` has no identifier there is nothing to read, and it stands in for the previous properties.
    async fn read_previous(&self, desired: Value) -> Result<Value> {
        match self.resource.schema().identifier_model(&desired) {
            Some(identifier) => self.read(identifier, &desired).await,
            None => Ok(desired),
        }
    }

    /// The model of the resource that is about to be updated to `desired`.
    async fn read(&self, identifier: Value, desired: &Value) -> Result<Value> {
        // READ is not sent the write-only values, but its answer or its log may repeat them.
        let mut secrets = Secrets::default();
        secrets.add_write_only(self.resource.schema(), desired);

        self.announce("READ, for the previous properties");
        let read = Operation::new(Action::Read, identifier).masking(&secrets);
        let ending = self.run(read).await.context(NO_PREVIOUS)?;
        if ending.is_success()
            && let Some(model) = ending.event.model()
        {
            return Ok(model.clone());
        }

        if self.format == Format::Json {
            output::json(&ending.shown);
        }
        bail!(NO_PREVIOUS)
    }

    /// Follows `nextToken` to the last page. If that succeeds, it is shown with the models of all pages.
    async fn list_all_pages(&self, mut list: Operation) -> Result<Ending> {
        let mut models = Vec::new();
        let mut seen_tokens = HashSet::new();
        loop {
            let mut page = self.run(list.clone()).await?;
            if let Some(listed) = page.shown["resourceModels"].as_array() {
                models.extend_from_slice(listed);
            }

            let Some(token) = page.event.next_token() else {
                if page.is_success() {
                    page.shown["resourceModels"] = models.into();
                }
                return Ok(page);
            };
            let is_new = seen_tokens.insert(token.to_owned());
            ensure!(is_new, "LIST gave the same nextToken twice, so its paging would never end");
            list = list.next_token(Some(token.into()));
        }
    }
}

/// Prints the whole event as JSON, or else just its model or models.
fn print_result(event: &Value, format: Format) {
    match format {
        Format::Json => output::json(event),
        Format::Text => {
            let results = [&event["resourceModel"], &event["resourceModels"]];
            if let Some(result) = results.into_iter().find(|result| !result.is_null()) {
                output::line(paint(PLAIN, format_args!("{result:#}")));
            }
        }
    }
}
