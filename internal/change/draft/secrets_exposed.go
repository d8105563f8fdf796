package draft

import (
	"cmp"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxExposures bounds those that a review names, so that they leave room for other warnings.
const maxExposures = 5

// noteExposures records in p what gives away a Secret's value in spite of encryption, and fails if that is refused.
func (d *decider) noteExposures(p *proposal) error {
	if d.Encrypter == nil || p.Write == nil {
		return nil
	}
	var found []sops.Exposure
	digests := d.chartDigests()
	// The lock's patch leads back to the render, so it has what people took out.
	for _, listing := range slices.Compact([]string{p.Write.Output, cmp.Or(p.Write.Render, p.Write.Output)}) {
		files, err := d.get.Files(listing)
		if err != nil {
			return err
		}
		found = append(found, d.exposedIn(files, digests)...)
	}
	for _, e := range found {
		if warning := text.Line(e.Message, maxWarning); !slices.Contains(p.readable, warning) && len(p.readable) < maxExposures {
			p.readable = append(p.readable, warning)
		}
		// One that a patch has removed must not stay in the draft.
		if slices.Contains(digests, e.Text) && !slices.Contains(p.Write.Digests, e.Text) {
			p.Write.Digests = append(p.Write.Digests, e.Text)
		}
	}
	p.Write.Leak = d.firstLeak(found)
	return refuseLeak(p.Write.Leak, d.h.Status.Inputs.PlainSecrets)
}

// checkConflicting keeps a leak out of the status, which quotes the values that conflict.
func (d *decider) checkConflicting(render tree.Files) error {
	return refuseLeak(d.firstLeak(d.exposedIn(render, d.chartDigests())), d.h.Status.Inputs.PlainSecrets)
}

// chartDigests returns Render.Digests, also where the waiting draft's render stands.
func (d *decider) chartDigests() []string {
	switch was := d.Previous; {
	case d.Render != nil:
		return d.Render.Digests
	case was != nil && was.Write != nil:
		return was.Write.Digests
	}
	return nil
}

func (d *decider) exposedIn(files tree.Files, digests []string) []sops.Exposure {
	plain, _ := d.Encrypter.Keys.Open(files) // Whatever needs a Secret that the keys do not open says so.
	return sops.Exposed(plain, digests)
}

// firstLeak describes the first exposure that Git does not have yet, or returns "". To hold a site for
// one that it has would hide nothing, and would block a rollback or the removal of a recipient.
func (d *decider) firstLeak(found []sops.Exposure) string {
	found = slices.DeleteFunc(slices.Clone(found), func(e sops.Exposure) bool { return e.Harmless })
	if len(found) == 0 || d.Want.restored != nil {
		return ""
	}
	inGit := map[string]bool{}
	to := d.h.Spec.Downstream
	l := d.Ledgers[to.Repo]
	// A folder that moves here from another Repository has had other readers.
	if f := cmp.Or(d.localFolder(), l.Folder(to.Package)); f != nil && f == l.Folder(f.Path) {
		// What cannot be read excuses nothing.
		files, _ := d.get.Files(f.Files)
		known := d.exposedIn(files, d.chartDigests())
		if f.Lock != nil {
			files, _ = pureRender(f, d.get)
			known = append(known, d.exposedIn(files, d.chartDigests())...)
		}
		for _, e := range known {
			inGit[e.Text] = true
		}
	}
	for _, e := range found {
		if !inGit[e.Text] {
			return text.Line(e.Message, maxWarning)
		}
	}
	return ""
}

// refuseLeak fails unless leak is "" or allowed.
func refuseLeak(leak string, allowed bool) error {
	if leak == "" || allowed {
		return nil
	}
	return problem.Stall(v1alpha1.PlainSecretReason, "%s: keep it in the Secret and have that object refer to it, "+
		"or choose another password if the match is by chance, "+
		"or set the Repository's spec.refusePlainSecrets to false, which publishes it as it is", leak)
}
