"""A custom resource on crhelper, written as for Lambda. A note is a file in the folder `notes`."""

from pathlib import Path
from typing import Any

from crhelper import CfnResource

helper = CfnResource(log_level="INFO", sleep_on_delete=0)
NOTES = Path("notes")


@helper.create
@helper.update
def write(event: dict[str, Any], context: Any) -> str:
    """Returns the note's name as its physical id, so a new name is a replacement."""
    properties = event["ResourceProperties"]
    # `strip` fails unless the number has arrived as a string, as it does from CloudFormation.
    text = properties["Text"] * int(properties["Times"].strip())
    if not text:
        raise ValueError("a note needs some text")

    (NOTES / properties["Name"]).write_text(text)
    helper.Data["Length"] = len(text)
    return properties["Name"]


@helper.delete
def delete(event: dict[str, Any], context: Any) -> None:
    # After a failed Create, the id is one that crhelper has made up.
    (NOTES / event["PhysicalResourceId"]).unlink(missing_ok=True)


def handler(event: dict[str, Any], context: Any) -> None:
    helper(event, context)
