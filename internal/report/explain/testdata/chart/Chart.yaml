apiVersion: v2
name: web
version: 1.0.0
