"""Prints the lines of the log group that the argument names, and then the names of all metrics."""

import sys

import boto3

for event in boto3.client("logs").filter_log_events(logGroupName=sys.argv[1])["events"]:
    print(event["message"])
for metric in boto3.client("cloudwatch").list_metrics()["Metrics"]:
    print(metric["Namespace"], metric["MetricName"])
