fn main() -> Result<(), cfn_codegen::Error> {
    cfn_codegen::compile("example-logs-loggroup.json")
}
