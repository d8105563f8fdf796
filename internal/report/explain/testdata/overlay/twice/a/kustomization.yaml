resources: [../../base]
namePrefix: a-
