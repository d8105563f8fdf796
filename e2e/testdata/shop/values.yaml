version: v1
archive: true
