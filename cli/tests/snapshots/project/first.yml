Description: A bed of pots
Parameters:
  Code: {Type: String, NoEcho: true}
Resources:
  Herbs:
    Type: Test::Garden::Pot
    Properties: {Name: herbs, Plant: thyme, Litres: 2, Code: !Ref Code}
  Roses:
    Type: Test::Garden::Pot
    Properties: {Name: roses}
  Ivy:
    Type: Test::Garden::Pot
    DeletionPolicy: Retain
    Properties: {Name: ivy}
Outputs:
  Herbs:
    Description: The pot by the door
    Value: !Ref Herbs
    Export: {Name: herbs-pot}
