replicas: 1
image:
  name: web
  tag: "1.0"
host: localhost
fullname: ""
random: false
