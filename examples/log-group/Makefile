# `sam build` calls this.
build-TypeFunction:
	cargo run --quiet --package cargo-cfn -- package --unzipped "$(ARTIFACTS_DIR)"
