//! Generates the models from the schema, for `include_resource!`.

fn main() -> Result<(), cfn_codegen::Error> {
    cfn_codegen::compile("example-uptime-monitor.json")
}
