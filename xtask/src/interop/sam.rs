//! The root template under SAM: in a container where there is a Docker engine, or else under the
//! emulator that SAM would put in that container.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use serde_json::{Value, json};

use super::Lab;
use super::server::{Server, free_address};
use crate::python;
use crate::shell::{self, Run, expect};

/// A script that makes the image `$2` for the bootstrap `$1`, so that no image has to be pulled.
///
/// It holds the least that SAM's own layer needs: a shell, `mv`, `chmod`, and the libraries of these and of
/// the bootstrap.
const BASE_IMAGE: &str = r#"
set -eu
mkdir -p rootfs/var/task rootfs/tmp rootfs/etc
programs="/bin/sh /bin/mv /bin/chmod"
cp -L --parents $programs $(ldd $programs "$1" | grep -oE '/(usr/)?lib[^ :]+' | sort -u) rootfs
tar -C rootfs -c . | docker import - "$2"
"#;

/// The SAM CLI, set up so that it calls nobody of its own accord.
pub struct Sam {
    bin: PathBuf,
    /// Where it keeps its settings.
    folder: PathBuf,
}

impl Sam {
    pub fn install(lab: &Lab) -> Result<Self> {
        let folder = lab.folder("sam")?;
        // This tells SAM that it has just looked for a newer version of itself, so that it does not look again.
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64();
        fs::write(folder.join("metadata.json"), json!({ "lastVersionCheck": now }).to_string())?;
        Ok(Self { bin: python::SAM.install()?, folder })
    }

    pub fn command(&self, lab: &Lab, args: &str, folder: &Path) -> Command {
        let mut command = lab.command(self.bin.join("sam"), args, folder);
        command.env("__SAM_CLI_APP_DIR", &self.folder);
        command
    }
}

pub fn run(lab: &Lab, no_docker: bool) -> Result<()> {
    let installed = Sam::install(lab)?;
    let Sam { bin, folder } = &installed;
    let sam = |args: &str| installed.command(lab, args, shell::repository());
    sam("validate --lint").run()?;
    sam("build").run()?;

    let bootstrap = shell::repository().join(".aws-sam/build/TypeFunction/bootstrap");
    let event = folder.join("event.json");
    fs::write(&event, create_request().to_string())?;

    let has_engine =
        !no_docker && Command::new("docker").arg("info").output().is_ok_and(|info| info.status.success());
    let response = if has_engine {
        in_a_container(sam("local invoke TypeFunction --event").arg(&event), &bootstrap, folder)?
    } else {
        let reason = if no_docker { "--no-docker was given" } else { "there is no Docker engine" };
        shell::skipped(
            "`sam local invoke`",
            &format!("{reason}, so SAM's emulator runs the bootstrap directly"),
        );
        under_the_emulator(lab, bin, &bootstrap, &event)?
    };
    println!("{response}");
    expect(&response.replace(' ', ""), &["\"status\":\"SUCCESS\"", "\"RetentionDays\":7"])
}

fn create_request() -> Value {
    json!({
        "action": "CREATE",
        "awsAccountId": "123456789012",
        "bearerToken": "1",
        "region": "us-east-1",
        "requestData": {
            "callerCredentials": {
                "accessKeyId": "testing",
                "secretAccessKey": "testing",
                "sessionToken": "testing",
            },
            "resourceProperties": { "Name": "under-sam", "RetentionDays": "7" },
        },
    })
}

/// The name of a Docker network and of an image, which are removed afterwards.
struct DockerThings(String);

impl Drop for DockerThings {
    fn drop(&mut self) {
        let name = &self.0;
        for args in [format!("image rm {name}:rapid-x86_64 {name}:base"), format!("network rm {name}")] {
            let _ = Command::new("docker").args(args.split(' ')).output();
        }
    }
}

/// Completes and runs `sam local invoke`, and returns the handler's response.
fn in_a_container(invoke: &mut Command, bootstrap: &Path, folder: &Path) -> Result<String> {
    let things = DockerThings(format!("cfn-interop-{}", std::process::id()));
    let name = &things.0;
    let image = format!("{name}:base");
    shell::command("sh", ["-c", BASE_IMAGE, "sh"]).arg(bootstrap).arg(&image).current_dir(folder).read()?;
    shell::command("docker", ["network", "create", name]).read()?;
    // A container cannot reach the host's loopback, so this moto listens on the network that they share.
    let gateway =
        shell::command("docker", ["network", "inspect", "--format={{(index .IPAM.Config 0).Gateway}}", name])
            .read()?;
    let moto = Server::moto(gateway.trim())?;
    invoke.args([
        "--invoke-image",
        &image,
        "--skip-pull-image",
        "--no-memory-limit",
        "--docker-network",
        name,
    ]);
    invoke
        .arg(format!("--parameter-overrides=EndpointUrl={}", moto.url()))
        .env("AWS_ENDPOINT_URL", moto.url())
        .read()
}

/// Starts the Lambda emulator that comes with SAM, posts the event to it, and returns the handler's response.
fn under_the_emulator(lab: &Lab, bin: &Path, bootstrap: &Path, event: &Path) -> Result<String> {
    let package =
        shell::command(bin.join("python"), ["-c", "import samcli; print(samcli.__path__[0])"]).read()?;
    let program = Path::new(package.trim()).join("local/rapid/aws-lambda-rie-x86_64");
    let mut emulator = lab.command(program, "", lab.scratch.path());
    // By default it would listen on every interface.
    emulator.arg(format!("--runtime-api-address={}", free_address("127.0.0.1")?));
    let server = Server::start("127.0.0.1", |port| {
        emulator.arg(format!("--runtime-interface-emulator-address=127.0.0.1:{port}")).arg(bootstrap)
    })?;
    let post = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1], open(sys.argv[2], 'rb').read()).read().decode())";
    let url = format!("{}/2015-03-31/functions/function/invocations", server.url());
    shell::command(bin.join("python"), ["-c", post, &url]).arg(event).read()
}
