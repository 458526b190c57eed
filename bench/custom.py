"""The handler of bench-echo.rs as a custom resource, on crhelper."""

import logging
from typing import Any

from crhelper import CfnResource

LOG = logging.getLogger(__name__)
helper = CfnResource(log_level="INFO")


@helper.create
def create(event: dict[str, Any], context: Any) -> str:
    LOG.info("creating")
    return event["ResourceProperties"]["Name"]


def handler(event: dict[str, Any], context: Any) -> None:
    helper(event, context)
