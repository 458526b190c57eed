Description: One pot
Parameters:
  Plant: {Type: String, Default: fern}
Resources:
  Pot:
    Type: Test::Garden::Pot
    Properties: {Name: corner, Plant: !Ref Plant}
