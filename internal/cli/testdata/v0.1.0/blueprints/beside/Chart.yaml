apiVersion: v2
name: beside
version: 1.0.0
