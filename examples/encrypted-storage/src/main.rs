//! A hook that refuses volumes and file systems which are not encrypted.
//!
//! Each function judges a resource on its way to being created or updated, and each one of its type in a template.

use cfn_handler::Result;
use cfn_handler::hook::{Property, Severity, Verdict};

mod hook {
    cfn_handler::include_hook!("example-storage-encrypted");
}
use hook::aws_ec2_volume::ResourceModel as Volume;
use hook::aws_efs_filesystem::ResourceModel as FileSystem;
use hook::{Hook, Request};

async fn volume(request: Request<Volume>) -> Result<Verdict> {
    must_be_true(&request.target().encrypted)
}

async fn file_system(request: Request<FileSystem>) -> Result<Verdict> {
    must_be_true(&request.target().encrypted)
}

fn must_be_true(encrypted: &Property<bool>) -> Result<Verdict> {
    // `?` refuses a value that cannot be known, such as `!Ref Encrypt` in a template.
    if encrypted.get()? == Some(&true) {
        return Ok(Verdict::pass());
    }
    let finding = encrypted.finding("storage must be encrypted").severity(Severity::High);
    Ok(finding.remedy("Set Encrypted: true").into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    Hook::new().resource(volume).resource(file_system).run().await
}
