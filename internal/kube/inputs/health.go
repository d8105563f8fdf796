package inputs

import (
	"context"
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

// Health returns what the object that a check reads says now. The check's source must
// not be a webhook.
func (w *Watcher) Health(ctx context.Context, namespace string, check *v1alpha1.HealthCheck) (health.Report, error) {
	get, kind := w.GetTrusted, health.Kind(check)
	if check.Source == v1alpha1.HealthFromObject {
		get = w.Get
	}
	o, err := get(ctx, kind, namespace, check.Name)
	if err != nil {
		return health.Report{}, err
	} else if o == nil {
		return health.Report{Gone: true, Message: fmt.Sprintf("there is no %s %q", kind.Kind, check.Name)}, nil
	}
	return health.Read(check, o.Object)
}
