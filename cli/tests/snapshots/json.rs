//! The `--json` output of each command, in scenarios that bring out its optional keys too.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};
use snapbox::Redactions;

use crate::handler::{self, MISREAD, POTS};
use crate::{assert_snapshot, beside, files_in, help, hook_bootstrap};

/// A copy of the folder `project`, in which commands run.
struct Project {
    folder: tempfile::TempDir,
    /// The command whose snapshots are being taken. Their names begin with it.
    command: &'static str,
    taken: RefCell<Vec<String>>,
}

impl Project {
    /// Runs a scenario, which must take each of the command's snapshots.
    fn scenario(command: &'static str, steps: impl FnOnce(&Self)) {
        let project = Self { folder: tempfile::tempdir().unwrap(), command, taken: RefCell::default() };
        for name in files_in("project") {
            fs::copy(beside("project").join(&name), project.path(&name)).unwrap();
        }
        fs::create_dir(project.path(POTS)).unwrap();
        project.write("guard.json", hook_bootstrap::schema(&["AWS::S3::Bucket", "STACK"]).to_string());
        project.write(
            "forbidden.yml",
            "Resources: {Shed: {Type: AWS::S3::Bucket, Properties: {Name: forbidden}}}",
        );
        steps(&project);

        let mut stored = files_in("json");
        stored.retain(|name| name.starts_with(&format!("{command}-")));
        let mut taken = project.taken.take();
        taken.sort();
        assert_eq!(taken, stored);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Makes the folder a cargo workspace of one type, whose program starts the handler of these tests.
    fn make_workspace(&self) {
        let config = json!({ "typeName": "Test::Garden::Pot", "settings": { "protocolVersion": "2.0.0" } });
        self.write(".rpdk-config", config.to_string());
        self.write("Cargo.toml", "[package]\nname = 'pot'\nedition = '2024'\n[workspace]");
        let handler = std::env::current_exe().unwrap();
        let arguments = ["--ignored", "--nocapture", "--exact", "handler::serve"];
        let start = format!("std::process::Command::new({handler:?}).args({arguments:?}).status().unwrap();");
        self.write("src/main.rs", format!("fn main() {{ {start} }}"));
    }

    /// What the command prints with these arguments and `--json`.
    #[track_caller]
    fn run(&self, arguments: &str, exit_code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-cfn"));
        // The word HOOK stands for the flag that runs the hook.
        let expand = |word: &str| if word == "HOOK" { hook_bootstrap::flag() } else { word.into() };
        command
            .current_dir(&self.folder)
            .arg(self.command)
            .args(arguments.split_whitespace().map(expand))
            .arg("--json");
        let needs_handler = ["invoke", "test"].contains(&self.command)
            || ["deploy", "drift", "delete"].iter().any(|word| arguments.starts_with(word));
        // A build must not wait for the folder of these tests' own.
        command.env("CARGO_TARGET_DIR", self.path("target"));
        if needs_handler && !arguments.contains("--workspace") && !arguments.contains("HOOK") {
            command.arg(handler::type_flag());
        }
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn snapshot(&self, name: &str, arguments: &str, exit_code: i32) {
        self.compare(name, &self.run(arguments, exit_code));
    }

    #[track_caller]
    fn compare(&self, name: &str, output: &str) {
        let file = format!("{}-{name}.json", self.command);
        // A placeholder in place of a number would spoil the JSON, which `cargo xtask guard` reads.
        let durations = Regex::new(r#"("durationSeconds": )\d+\.\d+"#).unwrap();
        let output = durations.replace_all(output, "${1}0.0");
        assert_snapshot(&format!("json/{file}"), &redactions().redact(&output));
        self.taken.borrow_mut().push(file);
    }
}

/// What differs from run to run.
fn redactions() -> Redactions {
    let patterns = [
        ("[UUID]", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
        ("[SUFFIX]", "bed-Corner-(?<redacted>[0-9A-Z]+)"),
        ("[TIME]", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z"),
    ];
    let mut redactions = Redactions::new();
    for (placeholder, pattern) in patterns {
        redactions.insert(placeholder, Regex::new(pattern).unwrap()).unwrap();
    }
    redactions
}

#[test]
fn each_command_that_takes_json_has_a_snapshot() {
    let files = files_in("json");
    for (words, help) in help::of_every_command() {
        if help.contains("  --json") && help::subcommands(&help).is_empty() {
            let prefix = format!("{}-", words[1..].join("-"));
            assert!(files.iter().any(|file| file.starts_with(&prefix)), "no snapshot begins with {prefix}");
        }
    }
}

#[test]
fn validate() {
    Project::scenario("validate", |project| {
        project.snapshot("valid", "test-garden-pot.json", 0);
        let schema = fs::read_to_string(project.path("test-garden-pot.json")).unwrap();
        project.write("warning.json", schema.replace(r#""integer""#, r#""integer", "default": "one""#));
        project.snapshot("warning", "warning.json", 0);
        project.write("error.json", schema.replace(r#""integer""#, r#""int""#));
        project.snapshot("error", "error.json", 1);
    });
}

#[test]
fn compat() {
    Project::scenario("compat", |project| {
        project.snapshot("compatible", "test-garden-pot.json test-garden-pot.json", 0);
        let schema = fs::read_to_string(project.path("test-garden-pot.json")).unwrap();
        project.write("next.json", schema.replace("99", "50").replace("[a-z]", "[a-y]"));
        project.snapshot("broken", "test-garden-pot.json next.json", 1);
    });
}

#[test]
fn invoke() {
    Project::scenario("invoke", |project| {
        project.snapshot("create", "CREATE inputs_1_create.json", 0);
        project.snapshot("read", "READ inputs_1_create.json", 0);
        project.snapshot("update", "UPDATE inputs_1_update.json", 0);
        project.snapshot("list", "LIST", 0);
        project.snapshot("delete", "DELETE inputs_1_create.json", 0);
        project.snapshot("failed", "READ inputs_1_create.json", 1);
        project.snapshot("custom-create", "--custom CREATE inputs_1_create.json", 0);
        project.snapshot("custom-failed", "--custom CREATE inputs_1_create.json", 1);
        project.snapshot("hook-refused", "CREATE forbidden.yml HOOK", 1);
    });
}

#[test]
fn test() {
    Project::scenario("test", |project| {
        project.snapshot("passed", "--seed 1 --skip create_repeated", 0);
        // The handler keeps no request tokens, so it finds its own name taken.
        project.snapshot("warned", "--seed 1 --only create_repeated --strict", 1);
        project.make_workspace();
        project.snapshot("workspace", "--workspace --seed 1 --only create_delete", 0);
        project.snapshot("workspace-error", "--workspace --inputs absent", 1);
        project.write(MISREAD, "");
        // One failure shows a request of `cfn test`, and the other one of a stack.
        project.snapshot(
            "failed",
            "--inputs . --only create_read,create_taggable,update_read,stringified_scalars",
            1,
        );
    });
}

#[test]
fn package() {
    Project::scenario("package", |project| {
        // The header of a static x86-64 executable.
        let mut program = [0; 64];
        program[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        for (offset, byte) in [(16, 2), (18, 62), (20, 1), (52, 64)] {
            program[offset] = byte;
        }
        project.write("program", program);
        project.make_workspace();
        project.snapshot("workspace", "--workspace --bootstrap program --unzipped out", 0);
        project.snapshot("unzipped", "--bootstrap program --unzipped out --runtime provided.al2", 0);

        // The size depends on the compressor, so it is compared with the file's and stored as 0.
        let output = project.run("--bootstrap program", 0);
        let size = fs::metadata(project.path("test-garden-pot.zip")).unwrap().len();
        project.compare("zip", &output.replace(&format!(": {size}"), ": 0"));

        let output = project.run("--custom --bootstrap program", 0);
        let size = fs::metadata(project.path("test-garden-pot-custom.zip")).unwrap().len();
        project.compare("custom", &output.replace(&format!(": {size}"), ": 0"));
    });
}

#[test]
fn stack() {
    Project::scenario("stack", |project| {
        let create = "deploy bed --template first.yml --parameter Code=open-sesame --tag season=spring";
        project.snapshot("deploy-dry-run-create", &format!("{create} --dry-run"), 0);
        project.snapshot("deploy-create", create, 0);
        project.write("pots/wild", r#"{"Name":"wild"}"#);
        let update = "deploy bed --template second.yml --import-existing";
        project.snapshot("deploy-dry-run-update", &format!("{update} --dry-run"), 0);
        project.snapshot("deploy-update", update, 0);
        project.snapshot("deploy-failed", &format!("{update} --parameter Plant=oak"), 1);
        project.snapshot("describe-root", "describe bed", 0);
        project.snapshot("resources-all", "resources bed", 0);
        project.snapshot("resources-one", "resources bed --logical-id Herbs", 0);

        let resource: Value =
            serde_json::from_str(&project.run("resources bed --logical-id Corner", 0)).unwrap();
        let nested = resource["StackResourceDetail"]["PhysicalResourceId"].as_str().unwrap();
        project.snapshot("describe-nested", &format!("describe {nested}"), 0);

        project.write("pots/herbs", r#"{"Name":"herbs","Litres":1,"Colour":"red"}"#);
        fs::remove_file(project.path("pots/wild")).unwrap();
        project.snapshot("drift-found", "drift bed", 0);
        project.write("pots/wild", "not JSON");
        project.snapshot("drift-unknown", "drift bed", 1);
        project.write("pots/wild", r#"{"Name":"wild"}"#);

        project.snapshot("delete-complete", "delete bed", 0);
        project.snapshot("list-deleted", "list", 0);

        // With one resource, since the events of several could come in any order.
        project.run("deploy tub --template corner.yml --parameter Plant=oak", 1);
        project.snapshot("events-failed", "events tub", 0);
        project.snapshot("resources-failed", "resources tub --logical-id Pot", 0);

        project.write(
            "shed.yml",
            "Resources: {Shed: {Type: AWS::S3::Bucket}}\nOutputs: {A: &a {Value: !GetAtt Shed.Arn}, B: *a}",
        );
        project.snapshot(
            "deploy-dry-run-mocked",
            "deploy shed --template shed.yml --mock-others --dry-run",
            0,
        );
        project.snapshot("deploy-mocked", "deploy shed --template shed.yml --mock-others", 0);

        let guarded = "deploy hut --template forbidden.yml --mock-others HOOK";
        project.snapshot("deploy-dry-run-refused", &format!("{guarded} --dry-run"), 1);
        project.run(guarded, 1);
        project.snapshot("events-refused", "events hut", 0);
    });
}
