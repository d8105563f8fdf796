# Bind people to this role to let them describe fleets. They cannot approve, change
# a Repository and so its quorum, or write a status. It writes ConfigMaps, so bind it in
# a fleet's namespace alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-editor
rules:
  - apiGroups: [sluice.dev]
    resources: [packagevariantsets, hydrations]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [sluice.dev]
    resources: [repositories, approvals]
    verbs: [get, list, watch]
  # Sites, values, and the files of a proposed package.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  # The way to drafts, for a manager inside the cluster.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["sluice:files"]
    verbs: [get]
