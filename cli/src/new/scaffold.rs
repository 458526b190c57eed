//! The files of a new project, filled in from `cli/templates/`.
//!
//! The templates are compiled into the program, and `{{name}}` in one is a placeholder. This file only
//! returns text: it neither writes nor prints.

use anyhow::Result;
use cfn_schema::Provider;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut};

use super::membership::{self, Root};
use super::runtime::Runtime;
use crate::package::schema_text;
use crate::project::{CONFIG_FILE, hyphenated};

pub const WORKFLOW: &str = ".github/workflows/resource-types.yml";
const CREATE_INPUTS: &str = "inputs/inputs_1_create.json";
const UPDATE_INPUTS: &str = "inputs/inputs_1_update.json";

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name, ".in"))
    };
}

pub(super) use template;

/// The profile that a workspace's root should have.
pub const RELEASE_PROFILE: &str = template!("release_profile.toml");

pub struct File {
    /// The path within the project.
    pub name: String,
    pub text: String,
}

impl File {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

/// The properties with which the contract suite creates and updates a resource.
pub struct Inputs {
    pub create: Value,
    pub update: Value,
}

/// Makes the files for one resource type, and those of a hook that are like them.
pub struct Scaffold<'a> {
    type_name: &'a str,
    /// The type's name as it stands in file names: `org-svc-res`.
    stem: String,
    is_hook: bool,
}

impl<'a> Scaffold<'a> {
    pub fn new(type_name: &'a str, is_hook: bool) -> Self {
        Self { type_name, stem: hyphenated(type_name), is_hook }
    }

    /// What every project has, wherever its schema comes from.
    pub fn common_files(&self, manifest: String) -> Vec<File> {
        let (kind, route, readme) = if self.is_hook {
            ("HOOK", "lambda", template!("hook/README.md"))
        } else {
            ("RESOURCE", "custom", template!("README.md"))
        };
        vec![
            File::new(CONFIG_FILE, self.fill_with(template!("rpdk-config"), &[("kind", kind)])),
            File::new(".gitignore", self.fill_with(template!("gitignore"), &[("route", route)])),
            File::new("Makefile", self.fill(template!("Makefile"))),
            File::new("README.md", self.fill(readme)),
            File::new("build.rs", self.fill(template!("build.rs"))),
            File::new("samconfig.toml", self.fill(template!("samconfig.toml"))),
            File::new("template.yml", self.fill(template!("template.yml"))),
            File::new("Cargo.toml", manifest),
        ]
    }

    /// What a workspace has once, in its root. A project that stands alone is its own root.
    pub fn root_files(&self, runtime: &Runtime) -> Result<Vec<File>> {
        let arguments = runtime.install_arguments();
        let install =
            format!("cargo install --locked {}", shlex::try_join(arguments.iter().map(String::as_str))?);
        // YAML reads JSON's strings.
        let workflow = self.fill_with(template!("workflow.yml"), &[("install", &json!(install).to_string())]);

        let mut files =
            vec![File::new(WORKFLOW, workflow), File::new(".gitignore", "/register.yml\n/target\n")];
        files.extend(runtime.lock_file.as_ref().map(|text| File::new("Cargo.lock", text)));
        Ok(files)
    }

    /// For `--type-name`: a small schema, and handlers that pass the contract suite.
    pub fn starter_files(&self) -> Vec<File> {
        let main = self.fill_with(
            template!("main.rs"),
            &[
                ("modules", "\nmod service;\n"),
                ("imports", ""),
                ("ignore", ""),
                ("handlers", template!("starter_handlers.rs")),
            ],
        );
        vec![
            File::new(self.schema_name(), self.fill(template!("schema.json"))),
            File::new(CREATE_INPUTS, template!("create.json")),
            File::new(UPDATE_INPUTS, template!("update.json")),
            File::new("src/main.rs", main),
            File::new("src/service.rs", template!("service.rs")),
        ]
    }

    /// For `--schema`: the user's schema, and handlers that are still to be written.
    pub fn files_for_schema(&self, provider: &Provider, inputs: &Inputs) -> Result<Vec<File>> {
        let main = self.fill_with(
            template!("main.rs"),
            &[
                ("modules", ""),
                ("imports", "Error, "),
                ("ignore", "\n    #[ignore = \"until the handlers are written\"]"),
                ("handlers", template!("blank_handlers.rs")),
            ],
        );
        Ok(vec![
            File::new(self.schema_name(), schema_text(provider)?),
            File::new(CREATE_INPUTS, format!("{:#}\n", inputs.create)),
            File::new(UPDATE_INPUTS, format!("{:#}\n", inputs.update)),
            File::new("src/main.rs", main),
        ])
    }

    pub fn schema_name(&self) -> String {
        format!("{}.json", self.stem)
    }

    pub fn crate_name(&self) -> String {
        // A type's name may begin with a digit, but a crate's may not.
        if self.stem.starts_with(|c: char| c.is_ascii_digit()) {
            format!("type-{}", self.stem)
        } else {
            self.stem.clone()
        }
    }

    /// The `Cargo.toml` of a member of `root`, or else of a project that stands alone.
    pub fn manifest(&self, runtime: &Runtime, root: Option<&Root>, has_transforms: bool) -> Result<String> {
        let dependency = |part: &str| match root {
            Some(root) => root.inherited_dependency(part),
            None => runtime.dependency(part),
        };
        let mut local = dependency("local");
        if has_transforms {
            local.insert("features", Array::from_iter(["transforms"]).into());
        }
        let mut handler = dependency("handler");
        if self.is_hook {
            handler.insert("features", Array::from_iter(["hook"]).into());
        }
        let text = self.fill_with(
            template!("Cargo.toml"),
            &[
                ("crate", &self.crate_name()),
                ("release_profile", RELEASE_PROFILE),
                ("handler", &handler.to_string()),
                ("codegen", &dependency("codegen").to_string()),
                ("local", &local.to_string()),
            ],
        );

        let mut manifest: DocumentMut = text.parse()?;
        match root {
            Some(root) => root.adapt(&mut manifest),
            None => membership::add_patch(&mut manifest, runtime)?,
        }
        Ok(manifest.to_string())
    }

    /// Fills in `{{type_name}}` and `{{stem}}`.
    pub fn fill(&self, template: &str) -> String {
        self.fill_with(template, &[])
    }

    /// Fills in the type's names, and then each further placeholder with its value. The text ends in one newline.
    pub fn fill_with(&self, template: &str, further: &[(&str, &str)]) -> String {
        let names = [("type_name", self.type_name), ("stem", &self.stem)];

        let mut text = template.to_owned();
        for (name, value) in names.iter().chain(further) {
            let placeholder = ["{{", name, "}}"].concat();
            text = text.replace(&placeholder, value);
        }
        format!("{}\n", text.trim_end())
    }
}
