//! The template that registers types, filled in from `templates/registry*.yml.in`.
//!
//! This file only returns text. The same schemas always give the same text, and a type's logical ids are the
//! same whether it is alone or among others.

use std::collections::BTreeSet;

use cfn_schema::{Extension, Provider};

use super::yaml::{self, Names, indented};
use super::{Template, hook, role};
use crate::findings;
use crate::project::package_name;

const HANDLERS: [&str; 5] = ["create", "read", "update", "delete", "list"];

/// IAM's limits on a role's longest session, in seconds.
const SHORTEST_SESSION: u64 = 3_600;
const LONGEST_SESSION: u64 = 43_200;
/// For each minute that a handler may take. The rest is the margin that AWS's `cfn` allows.
const SESSION_PER_MINUTE: u64 = 70;

/// Who may take on the roles.
const RESOURCE_SERVICE: &str = "resources.cloudformation.amazonaws.com";
const HOOK_SERVICES: &str = "[hooks.cloudformation.amazonaws.com, resources.cloudformation.amazonaws.com]";

const PACKAGES_PARAMETER: &str = "  Packages:
    Description: The folder that has the packages, as s3://BUCKET/FOLDER. Each release needs a folder of its own.
    Type: String
    AllowedPattern: s3://[^/]+/.*[^/]
";

const LOCAL_PACKAGE: &str = "    Metadata:
      cfn-lint:
        config:
          # The package is a local file, which SAM uploads.
          ignore_checks: [W3002]
";

/// A type that is to be registered.
pub struct Registered {
    pub schema: Extension,
    /// The path of its zip, from the template's folder.
    pub package: String,
}

impl Registered {
    pub fn type_name(&self) -> &str {
        &self.schema.provider().schema().type_name
    }
}

/// How the packages get to S3.
#[derive(Clone, Copy, PartialEq)]
pub enum Upload {
    /// The template names local files, which SAM uploads.
    BySam,
    /// `aws cloudformation package` does not know `SchemaHandlerPackage`, so a parameter says where they are.
    ByHand,
}

/// `flags` choose these types again, in the commands that the template's heading gives.
pub fn template(types: &[Registered], upload: Upload, flags: &str) -> Template {
    let mut names = Names::besides(&[]);
    let mut warnings = Vec::new();
    let mut parameters = String::from(if upload == Upload::ByHand { PACKAGES_PARAMETER } else { "" });
    let mut resources = String::new();
    let mut outputs = String::new();
    for registered in types {
        let id = names.take(registered.type_name());
        let mut own_warnings = Vec::new();
        resources += &resources_of(registered, &id, upload, &mut own_warnings);
        if let Some(hook) = registered.schema.hook() {
            parameters += &hook::parameters(hook, &format!("Of{id}"));
            resources += &hook::activation(hook, &id, &mut own_warnings);
        }
        warnings.extend(own_warnings.iter().map(|warning| format!("{}: {warning}", registered.type_name())));
        outputs += &format!("  VersionOf{id}:\n    Value: !Ref VersionOf{id}\n");
        outputs += &format!("  LogGroupOf{id}:\n    Value: !Ref LogGroupOf{id}\n");
    }

    let text = format!(
        include_str!("../../templates/registry.yml.in"),
        commands = commands(types, upload, flags),
        configuration = configuration_advice(types),
        what = match types {
            [only] => only.type_name().to_owned(),
            _ if types.iter().any(|one| one.schema.hook().is_some()) => format!("{} extensions", types.len()),
            _ => format!("{} resource types", types.len()),
        },
        parameters = parameters,
        resources = resources,
        outputs = outputs,
    );
    Template { text, warnings }
}

fn resources_of(registered: &Registered, id: &str, upload: Upload, warnings: &mut Vec<String>) -> String {
    let provider = registered.schema.provider();
    let type_name = registered.type_name();
    let is_hook = registered.schema.hook().is_some();
    warnings.extend(findings::reserved_name_message(type_name));
    if !is_hook && !HANDLERS.iter().any(|handler| provider.has_handler(handler)) {
        warnings.push("the schema has no /handlers, so no stack could use the registered type".into());
    }

    let actions = role::actions(provider, if is_hook { &hook::HANDLERS } else { &HANDLERS }, warnings);
    format!(
        include_str!("../../templates/registry_type.yml.in"),
        id = id,
        type_name = type_name,
        kind = if is_hook { "Hook" } else { "Resource" },
        services = if is_hook { HOOK_SERVICES } else { RESOURCE_SERVICE },
        name_in_arn =
            format_args!("{}/{}", if is_hook { "hook" } else { "resource" }, type_name.replace("::", "-")),
        seconds = session_seconds(provider),
        statement = statement(&actions),
        metadata = if upload == Upload::BySam { LOCAL_PACKAGE } else { "" },
        package = match upload {
            Upload::BySam => yaml::string(&registered.package),
            Upload::ByHand => format!("!Sub ${{Packages}}/{}", package_name(type_name)),
        },
    )
}

/// The execution role's one statement. IAM refuses one without actions.
fn statement(actions: &BTreeSet<&str>) -> String {
    if actions.is_empty() {
        let lines = [
            "# The schema asks for no permissions.",
            "- Effect: Deny",
            "  Resource: \"*\"",
            "  Action: \"*\"",
        ];
        return indented(14, &lines.map(String::from));
    }
    role::statement(actions)
}

/// Long enough for the slowest handler.
fn session_seconds(provider: &Provider) -> u64 {
    let declared = HANDLERS.into_iter().filter(|handler| provider.has_handler(handler));
    let slowest = declared.map(|handler| provider.timeout_minutes(handler)).max();
    let minutes = slowest.unwrap_or_else(|| provider.timeout_minutes("create"));
    minutes.saturating_mul(SESSION_PER_MINUTE).clamp(SHORTEST_SESSION, LONGEST_SESSION)
}

/// The lines of the heading that say how to release.
fn commands(types: &[Registered], upload: Upload, flags: &str) -> String {
    let flags = in_comment(flags);
    if upload == Upload::BySam {
        return format!(include_str!("../../templates/registry_sam.txt.in"), flags = flags);
    }
    let quoted = |path: &str| in_comment(&shlex::try_quote(path).unwrap_or_default());
    let packages: Vec<_> = types.iter().map(|registered| quoted(&registered.package)).collect();
    let uploads: String =
        packages.iter().map(|package| format!("#   aws s3 cp {package} \"$packages/\"\n")).collect();
    format!(
        include_str!("../../templates/registry_aws.txt.in"),
        flags = flags,
        packages = packages.join(" "),
        uploads = uploads,
    )
}

/// A folder's or a crate's name with `?` for what is not printable ASCII, which could end the comment.
fn in_comment(text: &str) -> String {
    text.replace(|character| !matches!(character, ' '..='~'), "?")
}

/// No resource of CloudFormation sets a resource type's configuration.
fn configuration_advice(types: &[Registered]) -> String {
    let resource_types = types.iter().filter(|registered| registered.schema.hook().is_none());
    let configured = resource_types.filter(|one| one.schema.provider().schema().configuration.is_some());
    let commands: String = configured
        .map(|registered| {
            format!(
                "#   aws cloudformation set-type-configuration --type RESOURCE --type-name {} \\\n\
                 #     --configuration-alias default --configuration file://YOUR_FILE.json\n",
                registered.type_name()
            )
        })
        .collect();
    if commands.is_empty() {
        return commands;
    }
    format!(
        "# After the first release, set the type configuration. Later releases keep it.\n#\n{commands}#\n"
    )
}
