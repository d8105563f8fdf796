# As in cases.yaml, each side is the spec of one object. `kind` is Widget unless it is given.
# A conflict lists its fields, and gives the results of taking each side.
- name: both append a flag and its value
  base: "args: [--set, a=1, --set, b=1]"
  upstream: "args: [--set, a=1, --set, b=1, --set, c=1]"
  local: "args: [--set, a=1, --set, b=1, --set, d=1]"
  want: "args: [--set, a=1, --set, b=1, --set, c=1, --set, d=1]"
- name: two flags with one value
  base: "args: [run]"
  upstream: "args: [run, --a, '1']"
  local: "args: [run, --b, '1']"
  want: "args: [run, --a, '1', --b, '1']"
- name: both add one flag with two values
  base: "args: [run]"
  upstream: "args: [run, --v=2, --b]"
  local: "args: [--v=3, run]"
  conflicts: ["spec.args[0]"]
  takeUpstream: "args: [run, --v=2, --b]"
  takeLocal: "args: [run, --v=3, --b]"
- name: a flag is removed and its value edited
  base: "args: [--mtu, '1500', --x]"
  upstream: "args: [--x, --y]"
  local: "args: [--mtu, '9000', --x]"
  conflicts: ["spec.args[0]"]
  takeUpstream: "args: [--x, --y]"
  takeLocal: "args: [--mtu, '9000', --x, --y]"
- name: an operand is no flag's value
  base: "args: [--a, file]"
  upstream: "args: [--a, --b, file]"
  local: "args: [--a, --c, file]"
  want: "args: [--a, --b, --c, file]"
- name: upstream adopts an edit in another place
  base: "hosts: [a, b]"
  upstream: "hosts: [x, a, b]"
  local: "hosts: [a, b, x, z]"
  want: "hosts: [x, a, b, z]"
- name: a moved item stays removed
  base: "hosts: [a, b, c]"
  upstream: "hosts: [b, c, a]"
  local: "hosts: [b, c]"
  want: "hosts: [b, c]"
- name: repeated items
  base: "weights: [0, 0, 0]"
  upstream: "weights: [1, 0, 0]"
  local: "weights: [0, 0, 2]"
  want: "weights: [1, 0, 2]"
- name: one item replaced in two ways
  base: "dns: [a, b]"
  upstream: "dns: [u, b, c]"
  local: "dns: [l, b]"
  conflicts: ["spec.dns[0]"]
  takeUpstream: "dns: [u, b, c]"
  takeLocal: "dns: [l, b, c]"
- name: fields of an item without a name
  base: "rules: [{host: a, path: /, port: 80}]"
  upstream: "rules: [{host: z, path: /z, port: 1}, {host: a, path: /, port: 81}]"
  local: "rules: [{host: b, path: /, port: 80}]"
  want: "rules: [{host: z, path: /z, port: 1}, {host: b, path: /, port: 81}]"
- name: an edit is not grafted onto a replacement
  base: "rules: [{on: pods, verb: get, as: a}]"
  upstream: "rules: [{on: secrets, verb: get, as: b}]"
  local: "rules: [{on: pods, verb: delete, as: a}]"
  conflicts: ["spec.rules[0]"]
  takeUpstream: "rules: [{on: secrets, verb: get, as: b}]"
  takeLocal: "rules: [{on: pods, verb: delete, as: a}]"
- name: a reordering is kept, and an addition follows what it followed
  base: "env: [{name: a}, {name: b}]"
  upstream: "env: [{name: b}, {name: a}]"
  local: "env: [{name: a, value: x}, {name: b}, {name: c}]"
  want: "env: [{name: b}, {name: a, value: x}, {name: c}]"
- name: two reorderings
  base: "env: [{name: a}, {name: b}, {name: c}]"
  upstream: "env: [{name: b}, {name: a}, {name: c}]"
  local: "env: [{name: c, value: x}, {name: a}, {name: b}]"
  conflicts: [spec.env (order)]
  takeUpstream: "env: [{name: b}, {name: a}, {name: c, value: x}]"
  takeLocal: "env: [{name: c, value: x}, {name: a}, {name: b}]"
- name: an addition stays ahead of its neighbour's replacement
  base: "steps: [{name: old}]"
  upstream: "steps: [{name: new}]"
  local: "steps: [{name: first}, {name: old}]"
  want: "steps: [{name: first}, {name: new}]"
- name: ports by number and protocol
  kind: Pod
  base: "containers: [{name: c, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]"
  upstream: "containers: [{name: c, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]}]"
  local: "containers: [{name: c, ports: [{containerPort: 53, hostPort: 1}, {containerPort: 53, protocol: UDP}]}]"
  want: "containers: [{name: c, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP, hostPort: 1}]}]"
- name: a port renumbered in two ways
  kind: Service
  base: "ports: [{port: 80}]"
  upstream: "ports: [{port: 81}]"
  local: "ports: [{port: 82}]"
  conflicts: ["spec.ports[port=80,protocol=TCP]"]
  takeUpstream: "ports: [{port: 81}]"
  takeLocal: "ports: [{port: 82}]"
- name: two new ports with one name
  kind: Service
  base: "ports: [{name: a, port: 80}]"
  upstream: "ports: [{name: a, port: 80}, {name: m, port: 81}]"
  local: "ports: [{name: a, port: 80}, {name: m, port: 82}]"
  conflicts: [spec.ports]
  takeUpstream: "ports: [{name: a, port: 80}, {name: m, port: 81}]"
  takeLocal: "ports: [{name: a, port: 80}, {name: m, port: 82}]"
- name: mounts by path
  kind: Pod
  base: "containers: [{name: c, volumeMounts: [{name: v, mountPath: /a}]}]"
  upstream: "containers: [{name: c, volumeMounts: [{name: w, mountPath: /a}]}]"
  local: "containers: [{name: c, volumeMounts: [{name: v, mountPath: /a, readOnly: true}]}]"
  want: "containers: [{name: c, volumeMounts: [{name: w, mountPath: /a, readOnly: true}]}]"
- name: both add the first env var
  kind: Pod
  base: "containers: [{name: c}]"
  upstream: "containers: [{name: c, env: [{name: a}]}]"
  local: "containers: [{name: c, env: [{name: b}]}]"
  want: "containers: [{name: c, env: [{name: a}, {name: b}]}]"
- name: a CRD's list keys and their defaults
  kind: Gadget
  base: "peers: [{as: 1, hold: 1, mtu: 1}, {as: 1, af: v6}]"
  upstream: "peers: [{as: 1, af: v6}, {as: 1, af: v4, hold: 2, mtu: 2}]"
  local: "peers: [{as: 1, hold: 1, mtu: 1, bfd: true}, {as: 1, af: v6}]"
  want: "peers: [{as: 1, af: v6}, {as: 1, af: v4, hold: 2, mtu: 2, bfd: true}]"
- name: a CRD's atomic list and its set
  kind: Gadget
  base: "{path: [a], tags: [a, b]}"
  upstream: "{path: [a, b], tags: [c, b]}"
  local: "{path: [a, c], tags: [b]}"
  conflicts: [spec.path]
  takeUpstream: "{path: [a, b], tags: [c, b]}"
  takeLocal: "{path: [a, c], tags: [c, b]}"
- name: two additions of one key
  base: "a: 1"
  upstream: "{a: 1, from: {value: x}, labels: {u: x}}"
  local: "{a: 1, from: {ref: x}, labels: {l: x}}"
  conflicts: [spec.from]
  takeUpstream: "{a: 1, from: {value: x}, labels: {u: x, l: x}}"
  takeLocal: "{a: 1, from: {ref: x}, labels: {u: x, l: x}}"
- name: null is not absent, and quotes make a type
  base: "{a: 1, b: 1, c: on}"
  upstream: "{b: 2, c: off}"
  local: "{a: null, b: '1', c: 'on'}"
  conflicts: [spec.a, spec.b, spec.c]
  takeUpstream: "{b: 2, c: off}"
  takeLocal: "{a: null, b: '1', c: 'on'}"
- name: a style is kept on a changed string
  base: "a: x"
  upstream: "a: z"
  local: "a: 'x'"
  want: "a: 'z'"
  keeps: ["a: 'z'"]
- name: a comment stays when its value changes shape
  base: "a: 1\nb:\n  x: 1\nc: 1"
  upstream: "a:\n  x: 1\nb: {}\nc: 1"
  local: "a: 1 # one\nb: # two\n  x: 1\nc: 1"
  want: "{a: {x: 1}, b: {}, c: 1}"
  keeps: ["a: # one", "b: {} # two"]
- name: one comment changed in two ways
  base: "a: 1 # old"
  upstream: "a: 2 # new"
  local: "a: 1 # mine"
  conflicts: [spec.a (comment)]
  takeUpstream: "a: 2"
  takeLocal: "a: 2"
- name: a clash of lines leaves the other lines merged
  base: 'conf: "a\nb\nc\nd\n"'
  upstream: 'conf: "A\nu\nc\nd\n"'
  local: 'conf: "a\nl\nc\nD\n"'
  conflicts: [spec.conf (line 2)]
  takeUpstream: 'conf: "A\nu\nc\nD\n"'
  takeLocal: 'conf: "A\nl\nc\nD\n"'
- name: neighbouring lines, the last without its line break
  base: 'conf: "a\nb"'
  upstream: 'conf: "A\nb\nc"'
  local: 'conf: "a\nB"'
  want: 'conf: "A\nB\nc"'
- name: both append lines
  base: 'conf: "a\n"'
  upstream: 'conf: "a\nx=1\n"'
  local: 'conf: "a\nx=2\n"'
  conflicts: [spec.conf (line 2)]
  takeUpstream: 'conf: "a\nx=1\n"'
  takeLocal: 'conf: "a\nx=2\n"'
- name: local already has upstream's new line
  base: 'conf: "a\n"'
  upstream: 'conf: "a\nx\n"'
  local: 'conf: "a\nx\nz\n"'
  want: 'conf: "a\nx\nz\n"'
- name: a move does not bring a removed line back
  base: 'conf: "a\nb\nc\n"'
  upstream: 'conf: "b\nc\na\n"'
  local: 'conf: "b\nc\n"'
  conflicts: [spec.conf (line 1)]
  takeUpstream: 'conf: "b\nc\na\n"'
  takeLocal: 'conf: "b\nc\n"'
- name: a comment stays in an atomic list
  kind: Gadget
  base: "path:\n- a"
  upstream: "path:\n- a\n- b"
  local: "path:\n- a # first hop"
  want: "path: [a, b]"
  keeps: ["- a # first hop"]
