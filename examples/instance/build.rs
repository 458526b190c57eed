fn main() -> Result<(), cfn_codegen::Error> {
    cfn_codegen::compile("example-compute-instance.json")
}
