//! Generates the configuration and the targets from the schemas, for `include_hook!`.

fn main() -> Result<(), cfn_codegen::Error> {
    cfn_codegen::compile("example-storage-encrypted.json")
}
