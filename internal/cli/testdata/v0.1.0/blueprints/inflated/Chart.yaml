apiVersion: v2
name: inflated
version: 1.0.0
