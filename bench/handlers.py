"""The handler of bench-echo.rs, on AWS's Python library. `cfn generate` writes its models."""

import logging
from typing import Any

from cloudformation_cli_python_lib import Action, OperationStatus, ProgressEvent, Resource

from .models import ResourceModel

LOG = logging.getLogger(__name__)
LOG.setLevel(logging.INFO)
resource = Resource("Bench::Compute::Machine", ResourceModel)


@resource.handler(Action.CREATE)
def create(session: Any, request: Any, callback_context: Any) -> ProgressEvent:
    LOG.info("creating")
    return ProgressEvent(status=OperationStatus.SUCCESS, resourceModel=request.desiredResourceState)
