Description: A bed of pots
Parameters:
  Code: {Type: String, NoEcho: true}
  Plant: {Type: String, Default: basil}
Resources:
  Herbs:
    Type: Test::Garden::Pot
    Properties: {Name: herbs, Plant: !Ref Plant, Litres: 2, Code: !Ref Code}
  Roses:
    Type: Test::Garden::Pot
    Properties: {Name: tulips}
  Wild:
    Type: Test::Garden::Pot
    Properties: {Name: wild}
  Corner:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: corner.yml}
Outputs:
  Herbs:
    Description: The pot by the door
    Value: !Ref Herbs
    Export: {Name: herbs-pot}
