"""The verdicts of AWS's `cfn validate` and of `cargo cfn validate` on one schema file."""

import functools
import json
import logging
import subprocess
import sys
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rpdk.core import data_loaders, exceptions


@dataclass(frozen=True)
class Verdicts:
    # The text that was judged.
    schema: str
    # Why `cfn` does not accept the schema, in one line, or None if it does.
    refusal: str | None
    # Ours, each as "POINTER: MESSAGE".
    errors: list[str]
    warnings: list[str]

    def agree(self) -> bool:
        return (self.refusal is not None) == bool(self.errors)


def prepare_cfn() -> None:
    """Makes `cfn` quiet and quick in this process, and keeps it off the network."""

    def refuse_network(event: str, _arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
            # Not an Exception, which `cfn` would turn into a verdict.
            raise SystemExit("cfn tried to use the network")

    sys.addaudithook(refuse_network)
    logging.disable()
    warnings.simplefilter("ignore")
    # It would read all of its meta-schemas again for each schema.
    data_loaders.get_schema_registry = functools.cache(data_loaders.get_schema_registry)


def known_keywords() -> list[str]:
    """Every key that the installed `cfn`'s meta-schemas name, so that a new one is tried without an edit."""
    keywords: set[str] = set()

    def collect(entries: dict[str, Any]) -> dict[str, Any]:
        keywords.update(entries.get("properties", {}))
        return entries

    for file in (Path(data_loaders.__file__).parent / "data/schema").glob("*.json"):
        json.loads(file.read_bytes(), object_hook=collect)
    return sorted(keywords)


def judge(cli: Path, file: Path) -> Verdicts:
    ran = subprocess.run([cli, "validate", "--json", file], capture_output=True, text=True)
    if ran.returncode not in (0, 1):
        raise RuntimeError(f"cargo cfn validate crashed: {ran.stderr}\n{file.read_text('utf-8')}")
    found: dict[str, list[str]] = {"error": [], "warning": []}
    for finding in json.loads(ran.stdout)["findings"]:
        found[finding["severity"]].append(f"{finding['pointer']}: {finding['message']}")
    return Verdicts(file.read_text("utf-8"), refusal_of_cfn(file), found["error"], found["warning"])


def refusal_of_cfn(file: Path) -> str | None:
    """Calls the one function in which `cfn validate` judges a resource schema."""
    try:
        with file.open(encoding="utf-8") as stream:
            data_loaders.load_resource_spec(stream)
    except exceptions.SpecValidationError as error:
        return str(error).partition("\n")[0]
    except Exception as error:
        modules = [Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__)]
        innermost = [module for module in modules if "rpdk" in module.parts][-1]
        return f"crash in {innermost.name}: {type(error).__name__}: {error}"
    return None
