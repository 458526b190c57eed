"""Correct handlers for the schema of `cargo cfn new`, on AWS's Python library."""

from typing import Any

from cloudformation_cli_python_lib import Action, OperationStatus, ProgressEvent, Resource, exceptions

from .models import ResourceModel

TYPE_NAME = "Interop::Python::Thing"
resource = Resource(TYPE_NAME, ResourceModel)
things: dict[str, Any] = {}


def existing(request: Any) -> str:
    """The identifier of the request's resource. Raises NotFound if there is no such resource."""
    key: str = getattr(request.desiredResourceState, "Id", None) or ""
    if key not in things:
        raise exceptions.NotFound(TYPE_NAME, key)
    return key


def store(key: str, model: Any) -> ProgressEvent:
    model.Id = key
    # The password is write-only, so no response may hold it.
    model.Password = None
    things[key] = model
    return ProgressEvent(status=OperationStatus.SUCCESS, resourceModel=model)


@resource.handler(Action.CREATE)
def create(session: Any, request: Any, context: Any) -> ProgressEvent:
    return store(request.clientRequestToken, request.desiredResourceState)


@resource.handler(Action.READ)
def read(session: Any, request: Any, context: Any) -> ProgressEvent:
    return ProgressEvent(status=OperationStatus.SUCCESS, resourceModel=things[existing(request)])


@resource.handler(Action.UPDATE)
def update(session: Any, request: Any, context: Any) -> ProgressEvent:
    return store(existing(request), request.desiredResourceState)


@resource.handler(Action.DELETE)
def delete(session: Any, request: Any, context: Any) -> ProgressEvent:
    del things[existing(request)]
    return ProgressEvent(status=OperationStatus.SUCCESS)


@resource.handler(Action.LIST)
def list_all(session: Any, request: Any, context: Any) -> ProgressEvent:
    return ProgressEvent(status=OperationStatus.SUCCESS, resourceModels=list(things.values()))
