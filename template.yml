AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Runs the handler of examples/log-group under SAM.

Parameters:
  EndpointUrl:
    Description: Where the handler's AWS calls go, for a mock. Empty means AWS itself.
    Type: String
    Default: ""

Resources:
  TypeFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      CodeUri: examples/log-group
      Handler: bootstrap
      Runtime: provided.al2023
      MemorySize: 256
      Timeout: 180
      Environment:
        Variables:
          AWS_ENDPOINT_URL: !Ref EndpointUrl
