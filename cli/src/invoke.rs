//! `cargo cfn invoke`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cfn_local::{Action, Call, Document, Operation, Status};
use cfn_schema::Secrets;
use serde_json::{Value, json};

use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, paint};
use crate::project::read_value;
use crate::subject::{HandlerArgs, RequestArgs, single};

const NO_PREVIOUS: &str =
    "UPDATE was not sent, since READ did not give the previous properties; give them with --previous FILE";

/// Run one operation the way CloudFormation would, and follow it to its end
#[derive(clap::Args)]
pub struct Args {
    /// CREATE, READ, UPDATE, DELETE or LIST, in any letter case
    action: Action,
    /// The properties, in JSON or YAML; `-` reads standard input [default: none]
    ///
    /// A file for `cfn invoke`, with `desiredResourceState`, works too.
    file: Option<PathBuf>,
    /// The properties before an UPDATE [default: the result of a READ]
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
    /// Print the last event as JSON, and the rest to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    handler: HandlerArgs,
    #[command(flatten)]
    request: RequestArgs,
}

fn read_properties(path: &Path) -> Result<Value> {
    let value = match path.to_str() {
        Some("-") => {
            Document::from_reader(std::io::stdin(), "standard input")?.into_value("standard input")?
        }
        _ => read_value(path)?,
    };
    ensure!(value.is_object() || value.is_null(), "{}: expected an object of properties", path.display());
    Ok(if value.is_null() { json!({}) } else { value })
}

/// The handler's log, and then how the call ended.
pub fn call_lines(Call { outcome, log, elapsed, .. }: &Call) -> Vec<String> {
    let headline = match outcome {
        Ok(event) if event.status() == Status::Success => paint(GOOD, event),
        Ok(event) if event.status() == Status::Failed => paint(BAD, event),
        Ok(event) => paint(NOTICE, format_args!("{event}, callback in {:?}", event.callback_delay())),
        Err(fault) => paint(BAD, fault),
    };
    let mut lines = output::block(FAINT, "  | ", log);
    lines.push(format!("{headline} {}", paint(FAINT, format_args!("[{} ms]", elapsed.as_millis()))));
    lines
}

pub async fn run(args: Args) -> Result<bool> {
    let mut settings = args.request.settings()?;
    let mut properties = args.file.as_deref().map_or(Ok(json!({})), read_properties)?;
    let mut previous = args.previous.as_deref().map(read_properties).transpose()?;
    if properties.get("desiredResourceState").is_some() {
        let mut part = |key| Some(properties[key].take()).filter(|value: &Value| !value.is_null());
        previous = previous.or(part("previousResourceState"));
        settings.type_configuration = part("typeConfiguration").or(settings.type_configuration);
        properties = part("desiredResourceState").unwrap_or(json!({}));
    }
    let resource = single(args.request.resource_types(&args.handler)?)?;
    let schema = resource.schema();
    let print = |line: String| if args.json { output::aside(line) } else { output::line(line) };
    let observe = |call: &Call| call_lines(call).into_iter().for_each(print);

    let mut operation = Operation::new(args.action, properties.clone());
    if args.action == Action::Update {
        if let (None, Some(identifier)) = (&previous, schema.identifier_model(&properties)) {
            print(paint(PLAIN, "READ, for the previous properties"));
            // READ is not sent the write-only values, but the resource may repeat them.
            let mut secrets = Secrets::default();
            secrets.add_write_only(schema, &properties);
            let read = Operation::new(Action::Read, identifier).masking(&secrets);
            let event = read.run(&resource, &settings, observe).await.context(NO_PREVIOUS)?;
            previous = event.model().filter(|_| event.status() == Status::Success).cloned();
            if previous.is_none() {
                if args.json {
                    output::json(&event.masked(schema));
                }
                bail!(NO_PREVIOUS);
            }
        }
        operation = operation.previous(previous.unwrap_or(properties));
    }

    print(paint(PLAIN, format_args!("{} {}", args.action, schema.type_name)));
    let mut models = Vec::new();
    let mut tokens = HashSet::new();
    let (event, mut shown) = loop {
        let event = operation.clone().run(&resource, &settings, observe).await?;
        let shown = event.masked(schema);
        models.extend(shown["resourceModels"].as_array().into_iter().flatten().cloned());
        let Some(token) = event.next_token().filter(|_| args.action == Action::List) else {
            break (event, shown);
        };
        ensure!(
            tokens.insert(token.to_owned()),
            "LIST gave the same nextToken twice, so its paging would never end"
        );
        operation = operation.next_token(Some(token.into()));
    };
    if args.action == Action::List && event.status() == Status::Success {
        shown["resourceModels"] = models.into();
    }
    if args.json {
        output::json(&shown);
    } else if let Some(result) =
        ["resourceModel", "resourceModels"].iter().find_map(|key| shown.get(key).filter(|v| !v.is_null()))
    {
        output::line(paint(PLAIN, format_args!("{result:#}")));
    }
    Ok(event.status() == Status::Success)
}
