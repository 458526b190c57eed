"""Runs `cfn` with its calls to STS sent to AWS_ENDPOINT_URL, which it would otherwise ignore."""

import os

from rpdk.core import boto_helpers, cli

if not hasattr(boto_helpers, "get_service_endpoint"):
    raise SystemExit("This version of cfn cannot be kept away from the real STS.")
boto_helpers.get_service_endpoint = lambda *_: os.environ["AWS_ENDPOINT_URL"]
cli.main()
