"""Takes an example through the life of a custom resource, on the MiniStack at AWS_ENDPOINT_URL.

The argument is `instance` or `log-group`. The current folder has the example's `inputs/`, and its template
after `sam package` as `packaged.json`. After each step, what really exists is compared with what should.
"""

import copy
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import boto3

Json = dict[str, Any]

# Without an endpoint, boto3 would call AWS.
ENDPOINT = os.environ["AWS_ENDPOINT_URL"]
cloudformation = boto3.client("cloudformation", endpoint_url=ENDPOINT)
logs = boto3.client("logs", endpoint_url=ENDPOINT)

# Only a fault makes anything take this long.
PATIENCE_SECONDS = 120


def read_json(name: str) -> Json:
    return json.loads(Path(name).read_text())


def wait_until(is_done: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)


def expect(actual: Any, expected: Any) -> None:
    assert actual == expected, f"expected {expected}, but found {actual}"


class Instances:
    """The example `instance`, whose resources are files."""

    logical_id = "Instance"
    folder = Path("store").absolute()
    variables = {"INSTANCE_STORE": str(folder)}
    # What `existing` gives for the create inputs, and for the update inputs.
    created = ("small", False, 2)
    updated = ("large", True, 1)
    invalid = {"Size": "huge"}
    replacing = {"Image": "linux-2027"}
    replacing_again = {"Image": "linux-2028"}
    obstructed = {"Image": "never-boots", "Patience": {"BootSeconds": 10}}
    obstruction = "NotStabilized"

    def existing(self) -> Json:
        models = [json.loads(file.read_text())["model"] for file in self.folder.glob("*.json")]
        return {model["Id"]: (model["Size"], model["Monitored"], len(model["Disks"])) for model in models}

    def arn(self, physical_id: str) -> str:
        return read_json(f"store/{physical_id}.json")["model"]["Arn"]

    def obstruct(self) -> None:
        (self.folder / "hold").touch()

    def clear_obstruction(self) -> None:
        (self.folder / "hold").unlink()


class LogGroups:
    """The example `log-group`, whose resources are in MiniStack's CloudWatch Logs."""

    logical_id = "LogGroup"
    variables: dict[str, str] = {}
    created = (7, ["errors", "sizes"])
    updated = (30, ["warnings"])
    invalid = {"RetentionDays": 2}
    replacing = {"Name": "/example/invoices"}
    replacing_again = {"Name": "/example/refunds"}
    obstructed = {"Name": "/somebody-elses"}
    obstruction = "AlreadyExists"

    def existing(self) -> Json:
        found = {}
        for group in logs.describe_log_groups(logGroupNamePrefix="/example/")["logGroups"]:
            name = group["logGroupName"]
            filters = logs.describe_metric_filters(logGroupName=name)["metricFilters"]
            found[name] = (group["retentionInDays"], sorted(one["filterName"] for one in filters))
        return found

    def arn(self, physical_id: str) -> str:
        [group] = logs.describe_log_groups(logGroupNamePrefix=physical_id)["logGroups"]
        return group["arn"].removesuffix(":*")

    def obstruct(self) -> None:
        logs.create_log_group(logGroupName=self.obstructed["Name"])

    def clear_obstruction(self) -> None:
        # The other's group must still be there, and untouched.
        [group] = logs.describe_log_groups(logGroupNamePrefix=self.obstructed["Name"])["logGroups"]
        expect(group.get("retentionInDays"), None)
        logs.delete_log_group(logGroupName=group["logGroupName"])


Example = Instances | LogGroups


class Stack:
    """A stack of the printed template. Only the use's properties and the function's settings are changed."""

    def __init__(self, example: Example, name: str) -> None:
        self.example = example
        self.name = f"{example.logical_id}-{name}"
        self.id = ""
        self.function: Json = {"Environment": {"Variables": {"CFN_MAX_DELAY": "0.05", **example.variables}}}

    def start(self, properties: Json, then_fail: bool = False) -> None:
        """Begins to deploy. With `then_fail`, a second resource fails after the first has succeeded."""
        template = read_json("packaged.json")
        resources = template["Resources"]
        resources["HandlerFunction"]["Properties"].update(self.function)
        use = resources[self.example.logical_id]
        use["Properties"].update(properties, ServiceTimeout=PATIENCE_SECONDS)
        if then_fail:
            resources["Faulty"] = copy.deepcopy(use)
            resources["Faulty"]["Properties"].update(self.example.invalid)
            resources["Faulty"]["DependsOn"].append(self.example.logical_id)

        call = cloudformation.update_stack if self.id else cloudformation.create_stack
        answer = call(StackName=self.name, TemplateBody=json.dumps(template), Capabilities=["CAPABILITY_IAM"])
        self.id = answer["StackId"]

    def finish(self, status: str, cause: str = "") -> None:
        """Waits for the end, which must be `status`. The latest failure must be for `cause`."""
        wait_until(lambda: not self.describe()["StackStatus"].endswith("IN_PROGRESS"), self.name)
        events = cloudformation.describe_stack_events(StackName=self.id)["StackEvents"]
        failures = [event for event in events if event["ResourceStatus"].endswith("FAILED")]
        reasons = [event.get("ResourceStatusReason", "") for event in failures]

        actual = self.describe()["StackStatus"]
        assert actual == status, f"expected {status}, but found {actual}: {reasons}"
        assert not cause or cause in reasons[0], f"expected {cause}, but found {reasons}"
        # A failed clean-up would not show in the stack's status.
        assert all(event["ResourceStatus"] != "DELETE_FAILED" for event in failures), reasons

    def deploy(self, properties: Json, status: str, cause: str = "", then_fail: bool = False) -> None:
        self.start(properties, then_fail)
        self.finish(status, cause)

    def delete(self) -> None:
        cloudformation.delete_stack(StackName=self.id)
        self.finish("DELETE_COMPLETE")
        expect(self.example.existing(), {})

    def describe(self) -> Json:
        return cloudformation.describe_stacks(StackName=self.id)["Stacks"][0]

    def only_resource(self, state: Any) -> str:
        """Returns the `Ref`, which must name the only resource there is. `Fn::GetAtt` must give its ARN."""
        outputs = {output["OutputKey"]: output["OutputValue"] for output in self.describe()["Outputs"]}
        physical_id = outputs["PhysicalId"]
        expect(self.example.existing(), {physical_id: state})
        expect(outputs["Arn"], self.example.arn(physical_id))
        return physical_id

    def log(self) -> str:
        """What the function has logged in the invocations that have ended."""
        resources = cloudformation.describe_stack_resources(StackName=self.id)["StackResources"]
        groups = [one for one in resources if one["LogicalResourceId"] == "HandlerLogGroup"]
        if not groups or not groups[0].get("PhysicalResourceId"):
            return ""
        events = logs.filter_log_events(logGroupName=groups[0]["PhysicalResourceId"])["events"]
        return "\n".join(event["message"] for event in events)


def life(example: Example) -> None:
    first = read_json("inputs/inputs_1_create.json")
    second = read_json("inputs/inputs_1_update.json")
    rolled_back = "UPDATE_ROLLBACK_COMPLETE"
    stack = Stack(example, "life")

    print("create")
    stack.deploy(first, "CREATE_COMPLETE")
    original = stack.only_resource(example.created)

    print("an update that is undone")
    stack.deploy(second, rolled_back, "InvalidRequest", then_fail=True)
    expect(stack.only_resource(example.created), original)

    print("update")
    stack.deploy(second, "UPDATE_COMPLETE")
    expect(stack.only_resource(example.updated), original)

    print("an update that fails")
    stack.deploy(first | example.invalid, rolled_back, "InvalidRequest")
    expect(stack.only_resource(example.updated), original)

    print("replacement")
    stack.deploy(first | example.replacing, "UPDATE_COMPLETE")
    replacement = stack.only_resource(example.created)
    assert replacement != original

    print("a replacement that fails")
    example.obstruct()
    stack.deploy(second | example.obstructed, rolled_back, example.obstruction)
    example.clear_obstruction()
    expect(stack.only_resource(example.created), replacement)

    print("a replacement that is undone")
    stack.deploy(second | example.replacing_again, rolled_back, "InvalidRequest", then_fail=True)
    expect(stack.only_resource(example.created), replacement)

    print("delete")
    stack.delete()


def failed_creates(example: Example) -> None:
    properties = read_json("inputs/inputs_1_create.json")

    # MiniStack sends no Delete after a failed Create, so this one fails before it has made anything.
    print("a create that fails")
    stack = Stack(example, "invalid")
    stack.deploy(properties | example.invalid, "ROLLBACK_COMPLETE", "InvalidRequest")
    expect(example.existing(), {})

    print("a create that is undone")
    stack = Stack(example, "undone")
    stack.deploy(properties, "ROLLBACK_COMPLETE", "InvalidRequest", then_fail=True)
    expect(example.existing(), {})


def self_invocation(example: Instances) -> None:
    print("a create that outlasts the function's timeout")
    stack = Stack(example, "slow")
    stack.function = {"Timeout": 10, "Environment": {"Variables": example.variables}}

    example.obstruct()
    stack.start(read_json("inputs/inputs_1_create.json"))
    wait_until(lambda: "CREATE goes on in another invocation" in stack.log(), "the function to invoke itself")
    example.clear_obstruction()

    stack.finish("CREATE_COMPLETE")
    stack.only_resource(example.created)
    # The second invocation went on from the first one's step, and did not start again.
    expect(stack.log().count("launching"), 1)
    stack.delete()


if __name__ == "__main__":
    chosen = {"instance": Instances, "log-group": LogGroups}[sys.argv[1]]()
    life(chosen)
    failed_creates(chosen)
    if isinstance(chosen, Instances):
        self_invocation(chosen)
