package render

import "github.com/sluice-gitops/sluice/internal/content/manifest"

// sanitize makes a function's message fit for a condition or a terminal: one
// bounded line that holds no value of a Secret that the render has seen.
func (r *run) sanitize(message string) string {
	r.redactor.watch(r.blueprint.objects, r.objects)
	return r.redactor.line(message)
}

// redactor reads Secrets only once there is a message, which most renders
// never have.
type redactor struct {
	unread [][]*manifest.Object
	values manifest.Redactor
}

// watch adds the Secrets among some objects.
func (d *redactor) watch(objects ...[]*manifest.Object) { d.unread = append(d.unread, objects...) }

func (d *redactor) line(message string) string {
	for _, objects := range d.unread {
		for _, o := range objects {
			if o != nil && o.IsSecret() {
				d.values.AddSecret(o.Node)
			}
		}
	}
	d.unread = nil
	return d.values.Line(message)
}
