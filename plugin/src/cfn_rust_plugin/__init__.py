"""The `rust` language for the CloudFormation CLI. All the work is done by cargo-cfn.

Each step of `cfn` runs a `cargo cfn` command, so both tools make the same project and the same package.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from rpdk.core.exceptions import SysExitRecommendedError
from rpdk.core.plugin_base import LanguagePlugin
from rpdk.core.project import Project

# `cfn` adds these to its package after the plugin's turn, so copying ours would put each in the zip twice.
ADDED_LATER = {".cfn_metadata.json", "overrides.json"}


def cargo_cfn(root: Path, *args: str) -> str:
    """Runs cargo-cfn and returns its standard output. Its errors and build progress go to ours."""
    program = shutil.which("cargo-cfn")
    if program is None:
        raise SysExitRecommendedError(
            "cargo-cfn is not on the PATH. Install Rust, and then run "
            "`cargo install --locked --path cli` in a checkout of the toolkit, "
            "or `cargo install --locked --git REPOSITORY_URL cargo-cfn`."
        )
    done = subprocess.run([program, *args], cwd=root, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise SysExitRecommendedError(f"{done.stdout}`cargo cfn {args[0]}` failed.")
    return done.stdout


def has_sample_schema(project: Project) -> bool:
    """Whether the schema file is nothing but the sample of `cfn init`, and so may be replaced.

    `cfn` has just put that sample in `project.schema`, and has written it unless the file existed. A schema
    that grew out of the sample is its author's work.
    """
    try:
        return bool(json.loads(project.schema_path.read_bytes()) == project.schema)
    except ValueError:
        return False


def start_again(zip_file: ZipFile) -> None:
    """Drops all that has been written to a zip, for which `zipfile` has no method."""
    assert zip_file.fp is not None
    zip_file.fp.seek(0)
    zip_file.fp.truncate()
    zip_file.start_dir = 0
    zip_file.filelist.clear()
    zip_file.NameToInfo.clear()


class RustLanguagePlugin(LanguagePlugin):
    """What `cfn` calls for a project whose language is `rust`."""

    MODULE_NAME = __name__

    def init(self, project: Project) -> None:
        """Adds the files of `cargo cfn new` to the folder in which `cfn init` runs."""
        if project.artifact_type not in ("RESOURCE", "HOOK"):
            raise SysExitRecommendedError("The Rust plugin makes resource types and hooks only.")
        project.runtime = "provided.al2023"
        project.entrypoint = "bootstrap"
        project.test_entrypoint = "bootstrap"
        project.settings["protocolVersion"] = "2.0.0"
        # `--toolkit` arrives among the settings. It is taken out, or `cfn` would save it in .rpdk-config.
        toolkit = project.settings.pop("toolkit", None)

        is_sample = has_sample_schema(project)
        options = [f"--type-name={project.type_name}" if is_sample else f"--schema={project.schema_path}"]
        if project.artifact_type == "HOOK":
            options.append("--hook")
        if toolkit:
            options.append(f"--runtime={toolkit}")

        # `cargo cfn new` refuses a folder that has any of its files, and `cfn` has written the schema.
        with TemporaryDirectory() as scratch:
            cargo_cfn(project.root, "new", scratch, *options)
            for file in sorted(Path(scratch).rglob("*")):
                target = project.root / file.relative_to(scratch)
                if file.is_dir():
                    target.mkdir(exist_ok=True)
                elif is_sample and target == project.schema_path:
                    project.overwrite(target, file.read_text(encoding="utf-8"))
                elif file.name != ".rpdk-config":
                    project.safewrite(target, file.read_text(encoding="utf-8"))

        # `cfn` goes on to look for the targets of the schema that it holds, which is still its own sample.
        if project.artifact_type == "HOOK":
            project.load_hook_schema()

    def generate(self, project: Project) -> None:
        """build.rs generates the models at each build, so this only finds out whether it can."""
        cargo_cfn(project.root, "generate", str(project.schema_path))

    def package(self, project: Project, zip_file: ZipFile) -> None:
        """Puts the entries of `cargo cfn package` in place of those that `cfn` has written so far.

        Those are the project's files as they are. AWS cannot load a .rpdk-config that says `rust`, nor a
        schema that refers to other files.
        """
        with TemporaryDirectory() as scratch:
            package = Path(scratch, "package.zip")
            cargo_cfn(project.root, "package", "--output", str(package))
            start_again(zip_file)
            with ZipFile(package) as ours:
                for entry in ours.infolist():
                    if entry.filename not in ADDED_LATER:
                        zip_file.writestr(entry, ours.read(entry))

    def get_plugin_information(self, project: Project) -> dict[str, str]:
        """What `cfn` records in the package's .cfn_metadata.json."""
        return {"plugin-name": "rust", "plugin-tool-version": version("cloudformation-cli-rust-plugin")}


def add_parser(subparsers: Any, parents: Sequence[argparse.ArgumentParser]) -> argparse.ArgumentParser:
    """Adds `cfn init rust`."""
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "rust", description="Start a resource type or a hook in Rust.", parents=parents
    )
    parser.set_defaults(language="rust")
    parser.add_argument(
        "--toolkit",
        metavar="PATH_OR_GIT_URL",
        help="where the crates come from, like `cargo cfn new --runtime`",
    )
    return parser
