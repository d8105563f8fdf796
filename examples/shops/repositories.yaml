apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  name: blueprints
spec:
  git: {url: "https://git.example.com/blueprints.git", branch: main}
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  name: fleet
spec:
  git: {url: "https://git.example.com/fleet.git", branch: main}
  deployment: true
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  name: inventory
spec:
  git: {url: "https://git.example.com/inventory.git", branch: main}
