apiVersion: fn.kpt.dev/v1alpha1
kind: StarlarkRun
metadata:
  name: make
  annotations:
    config.kubernetes.io/local-config: "true"
source: |
  def make(items):
    context = [r for r in items if r["metadata"]["name"] == "kptfile.kpt.dev"][0]
    for name in ["made-a", "made-b"]:
      items.append({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"tier": context["data"]["tier"]}})

  make(ctx.resource_list["items"])
