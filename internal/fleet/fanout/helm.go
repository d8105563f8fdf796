package fanout

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/expr"
	"github.com/sluice-gitops/sluice/internal/problem"
)

func (c *compiler) helm(field string, t v1alpha1.HelmTemplate) step {
	releaseName := c.value(field+".releaseNameExpr", t.ReleaseName, t.ReleaseNameExpr)
	namespace := c.value(field+".namespaceExpr", t.Namespace, t.NamespaceExpr)
	kubeVersion := c.value(field+".kubeVersionExpr", t.KubeVersion, t.KubeVersionExpr)
	values := c.json(field+".valuesExpr", "", t.ValuesExpr, expr.WithIntegers, cel.MapType(cel.DynType, cel.DynType))
	names := make([]value, len(t.ValuesFrom))
	for i, ref := range t.ValuesFrom {
		field := fmt.Sprintf("%s.valuesFrom[%d].nameExpr", field, i)
		names[i] = nonEmpty(field, c.value(field, ref.Name, ref.NameExpr))
	}
	return func(v vars, out *Variant) error {
		helm := &v1alpha1.Helm{HelmSettings: t.HelmSettings}
		for i, ref := range t.ValuesFrom {
			name, err := names[i](v)
			if err != nil {
				return err
			}
			helm.ValuesFrom = append(helm.ValuesFrom, v1alpha1.ValuesReference{Name: name, ValuesKey: ref.ValuesKey})
		}
		var errs [4]error
		var site string
		site, errs[0] = values(v)
		if site != "" {
			helm.SiteValues = &runtime.RawExtension{Raw: []byte(site)}
		}
		helm.ReleaseName, errs[1] = releaseName(v)
		helm.Namespace, errs[2] = namespace(v)
		helm.KubeVersion, errs[3] = kubeVersion(v)
		out.Spec.Helm = helm
		return problem.Join(errs[:]...)
	}
}
