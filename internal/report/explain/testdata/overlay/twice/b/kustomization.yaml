resources: [../../base]
namePrefix: b-
