"""A hook on AWS's Python library that passes `cfn test`, and takes the string "false" for true."""

from typing import Any

from cloudformation_cli_python_lib import (
    HandlerErrorCode,
    Hook,
    HookInvocationPoint,
    OperationStatus,
    ProgressEvent,
)


class Configuration:
    """The library wants a class for the settings, even if there are none."""

    @classmethod
    def _deserialize(cls, _json: Any) -> None:
        return None


hook = Hook("Example::Storage::Encrypted", Configuration)


@hook.handler(HookInvocationPoint.CREATE_PRE_PROVISION)
@hook.handler(HookInvocationPoint.UPDATE_PRE_PROVISION)
def is_encrypted(_session: Any, request: Any, _context: Any, _configuration: Any) -> ProgressEvent:
    properties = (request.hookContext.targetModel or {}).get("resourceProperties") or {}
    if properties.get("Encrypted"):
        return ProgressEvent(status=OperationStatus.SUCCESS)
    return ProgressEvent.failed(HandlerErrorCode.NonCompliant, "storage must be encrypted")
