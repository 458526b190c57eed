"""The rule of examples/encrypted-storage, on AWS's Python library. It logs one line."""

import logging
from typing import Any

from cloudformation_cli_python_lib import (
    HandlerErrorCode,
    Hook,
    HookInvocationPoint,
    OperationStatus,
    ProgressEvent,
)

LOG = logging.getLogger(__name__)
LOG.setLevel(logging.INFO)


class NoSettings:
    """The library needs a class for the type configuration."""

    @classmethod
    def _deserialize(cls, _json: Any) -> None:
        return None


hook = Hook("Example::Storage::Encrypted", NoSettings)


@hook.handler(HookInvocationPoint.CREATE_PRE_PROVISION)
def judge(session: Any, request: Any, context: Any, configuration: Any) -> ProgressEvent:
    LOG.info("judging")
    if request.hookContext.targetModel["resourceProperties"].get("Encrypted") == "true":
        return ProgressEvent(status=OperationStatus.SUCCESS)
    return ProgressEvent.failed(HandlerErrorCode.NonCompliant, "storage must be encrypted")
