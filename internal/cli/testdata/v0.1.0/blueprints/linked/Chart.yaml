apiVersion: v2
name: linked
version: 1.0.0
dependencies: [{name: plain, version: 1.0.0, repository: "file://../plain"}]
