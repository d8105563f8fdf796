package lock

import "slices"

// Keyed returns the inputs of a folder whose Secrets are encrypted for recipients. Any input may be a
// password, so the context's values and every digest but the blueprint's pass through a keyed digest.
func (in *Inputs) Keyed(digest func(parts ...string) string, recipients []string) Inputs {
	out := *in
	out.Recipients = recipients
	if len(in.Recipients) > 0 {
		return out // They are keyed already.
	}
	out.Injected, out.Functions, out.Patches = slices.Clone(in.Injected), slices.Clone(in.Functions), slices.Clone(in.Patches)
	for i := range out.Injected {
		out.Injected[i].Digest = digest(out.Injected[i].Digest)
	}
	for i := range out.Functions {
		out.Functions[i].Digest = digest(out.Functions[i].Digest)
	}
	for i := range out.Patches {
		out.Patches[i] = digest(out.Patches[i])
	}
	if in.Context != nil {
		out.Context = make(map[string]string, len(in.Context))
		for key, value := range in.Context {
			out.Context[key] = digest(key, value)
		}
	}
	if in.Helm != nil {
		helm := *in.Helm
		helm.Values = digest(helm.Values)
		out.Helm = &helm
	}
	return out
}
