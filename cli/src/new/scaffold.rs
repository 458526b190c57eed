//! The files of a new project, filled in from `cli/templates/`.
//!
//! The templates are compiled into the program, and `{{name}}` in one is a placeholder. This file only
//! returns text: it neither writes nor prints.

use anyhow::Result;
use cfn_schema::Provider;
use serde_json::Value;

use super::runtime::Runtime;
use crate::package::schema_text;
use crate::project::{CONFIG_FILE, hyphenated};

const CREATE_INPUTS: &str = "inputs/inputs_1_create.json";
const UPDATE_INPUTS: &str = "inputs/inputs_1_update.json";

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name, ".in"))
    };
}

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

/// Makes the files for one resource type.
pub struct Scaffold<'a> {
    type_name: &'a str,
    /// The type's name as it stands in file names: `org-svc-res`.
    stem: String,
}

impl<'a> Scaffold<'a> {
    pub fn new(type_name: &'a str) -> Self {
        Self { type_name, stem: hyphenated(type_name) }
    }

    /// What every project has, wherever its schema comes from.
    pub fn common_files(&self, runtime: &Runtime, has_transforms: bool) -> Vec<File> {
        let mut files = vec![
            File::new(CONFIG_FILE, self.fill(template!("rpdk-config"))),
            File::new(".gitignore", self.fill(template!("gitignore"))),
            File::new("Makefile", self.fill(template!("Makefile"))),
            File::new("README.md", self.fill(template!("README.md"))),
            File::new("build.rs", self.fill(template!("build.rs"))),
            File::new("samconfig.toml", self.fill(template!("samconfig.toml"))),
            File::new("template.yml", self.fill(template!("template.yml"))),
            File::new("Cargo.toml", self.manifest(runtime, has_transforms)),
        ];
        if let Some(text) = runtime.lock_file() {
            files.push(File::new("Cargo.lock", text));
        }
        files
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

    fn schema_name(&self) -> String {
        format!("{}.json", self.stem)
    }

    fn manifest(&self, runtime: &Runtime, has_transforms: bool) -> String {
        // A type's name may begin with a digit, but a crate's may not.
        let crate_name = if self.stem.starts_with(|c: char| c.is_ascii_digit()) {
            format!("type-{}", self.stem)
        } else {
            self.stem.clone()
        };
        let mut local = runtime.dependency("local");
        if has_transforms {
            local += r#", features = ["transforms"]"#;
        }
        self.fill_with(
            template!("Cargo.toml"),
            &[
                ("crate", &crate_name),
                ("handler", &runtime.dependency("handler")),
                ("codegen", &runtime.dependency("codegen")),
                ("local", &local),
                ("patch", &runtime.patch()),
            ],
        )
    }

    /// Fills in `{{type_name}}` and `{{stem}}`.
    fn fill(&self, template: &str) -> String {
        self.fill_with(template, &[])
    }

    /// Fills in the type's names, and then each further placeholder with its value. The text ends in one newline.
    fn fill_with(&self, template: &str, further: &[(&str, &str)]) -> String {
        let names = [("type_name", self.type_name), ("stem", &self.stem)];

        let mut text = template.to_owned();
        for (name, value) in names.iter().chain(further) {
            let placeholder = ["{{", name, "}}"].concat();
            text = text.replace(&placeholder, value);
        }
        format!("{}\n", text.trim_end())
    }
}
