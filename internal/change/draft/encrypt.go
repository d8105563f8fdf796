package draft

import (
	"errors"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Encrypt returns a render as it is published. A Secret that Git holds already keeps its bytes.
func Encrypt(h *v1alpha1.Hydration, in Input, rendered tree.Files) (tree.Files, error) {
	// Such a copy would pass for this folder's own, and be encrypted again for this site's recipients.
	if copies := slices.Sorted(maps.Keys(sops.Own(rendered))); len(copies) > 0 && h.Spec.AsBlueprint == nil {
		return nil, problem.Stall(v1alpha1.RenderFailedReason,
			"%s is a copy of a file that Sluice has encrypted for a site: decrypt it, or encrypt it anew with sops", copies[0])
	}
	if in.Encrypter == nil {
		return rendered, nil
	}
	d := newDecider(h, in)
	var earlier []tree.Files
	if local := d.localFolder(); local != nil {
		edited, err := d.get.Files(local.Files)
		if err != nil {
			return nil, err
		}
		// The base comes first, so that an unchanged render equals it whatever people have done since.
		base, _ := d.baseFiles(local) // A merge that needs it says that it is unknown.
		earlier = []tree.Files{base, edited}
		kept := edited
		if d.reverts(local) {
			kept = base
		}
		// A mistaken key must not lock out the right one.
		if _, err := d.Encrypter.Keys.Open(kept); err != nil {
			return nil, d.encryptionFailed(err)
		}
	}
	files, err := d.Encrypter.Encrypt(d.Encrypter.Digester().SaltNames(rendered), earlier...)
	return files, d.encryptionFailed(err)
}

func (d *decider) localFolder() *ledger.Folder {
	to := d.h.Spec.Downstream
	return d.local(d.Ledgers[to.Repo].Folder(to.Package))
}

// Decrypted returns i with its files as its cluster reads them. e is nil if h's Repository does not encrypt.
// It fails if Sluice cannot read a Secret that it has encrypted, since a chart would then draw a new password.
func (i Installed) Decrypted(h *v1alpha1.Hydration, e *sops.Encrypter) (_ Installed, err error) {
	d := &decider{Input: Input{Encrypter: e}, h: h}
	var keys *sops.Keys
	if e != nil {
		keys = e.Keys
	}
	i.Files, err = keys.Decrypt(i.Files)
	return i, d.encryptionFailed(err)
}

// Reencrypted returns the render that h's folder has, encrypted for today's recipients, or nil if it was
// made from other inputs. fingerprints returns those that today's inputs have with some recipients.
func Reencrypted(h *v1alpha1.Hydration, in Input, fingerprints func(recipients []string) []string) *Render {
	d := newDecider(h, in)
	local := d.localFolder()
	if local == nil {
		return nil
	}
	l, err := ReadLock(local, d.get)
	if err != nil {
		return &Render{Err: err}
	}
	same := fingerprints(l.Inputs.Recipients)
	base, fingerprint := d.base(local)
	if !slices.Contains(same, fingerprint) {
		base, fingerprint = local.Lock.Pure(), local.Lock.Fingerprint
	}
	if !slices.Contains(same, fingerprint) || !d.has(local, base) {
		return nil
	}
	files, err := d.get.Files(base)
	if err == nil {
		files, err = d.Encrypter.Reencrypt(d.saltOld(files, files, l.Inputs))
	}
	return &Render{Files: files, Release: l.Inputs.Release, Charts: keyedCharts(l.Inputs), Err: d.encryptionFailed(err)}
}

// saltOld replaces the digests of Secrets in a folder that was rendered from was, if that was before encryption.
// files are render, with or without people's edits.
func (d *decider) saltOld(files, render tree.Files, was lock.Inputs) tree.Files {
	if len(was.Recipients) > 0 {
		return files
	}
	return d.Encrypter.Keys.SaltOld(files, render, was.Release > 0 || was.Helm != nil)
}

// keyedCharts drops a shape from before encryption, which is a digest of the passwords too.
func keyedCharts(was lock.Inputs) *lock.Charts {
	if len(was.Recipients) > 0 || was.Charts == nil {
		return was.Charts
	}
	return &lock.Charts{Since: was.Charts.Since}
}

// reencrypt returns the digest of a listing's files, encrypted for today's recipients.
func (d *decider) reencrypt(listing string) (string, error) {
	if d.Encrypter == nil {
		return listing, nil
	}
	files, err := d.get.Files(listing)
	if err != nil {
		return "", err
	}
	if files, err = d.Encrypter.Reencrypt(files); err != nil {
		return "", d.encryptionFailed(err)
	}
	return d.blobs.AddFiles(files), nil
}

// reencryptRestored keeps a rollback from bringing back a plain Secret, a digest of one, or a removed recipient.
func (d *decider) reencryptRestored() error {
	if d.Encrypter == nil || d.Want.Exact == "" {
		return nil
	}
	files, err := d.get.Files(d.Want.Exact)
	if err != nil {
		return err
	}
	want := *d.Want
	if want.restored != nil {
		render, err := d.restoredFiles()
		if err != nil {
			return err
		}
		files = d.Encrypter.Keys.Reclaim(d.saltOld(files, render, want.restoredInputs), d.restoredRender().Files)
	}
	exact, err := d.reencrypt(d.blobs.AddFiles(files))
	if err != nil {
		return err
	}
	if exact != want.Exact {
		want.Exact, want.reencrypted = exact, true
		want.Fingerprint = d.Encrypter.Digester().Fingerprint(want.Fingerprint, d.Encrypter.Recipients())
		want.Inputs.Charts = keyedCharts(want.Inputs)
	}
	want.Inputs = want.Inputs.Keyed(d.Encrypter.Digester().Digest, d.Encrypter.Recipients())
	d.Want = &want
	return nil
}

// encryptionFailed gives an error of package sops its reason, and says what to do. err may be nil.
func (d *decider) encryptionFailed(err error) error {
	to := d.h.Spec.Downstream
	undecryptable, isUndecryptable := errors.AsType[*sops.UndecryptableError](err)
	_, isOfRecipients := errors.AsType[*sops.RecipientsError](err)
	switch {
	case err == nil:
		return nil
	case isOfRecipients:
		return problem.Stall(v1alpha1.InvalidRecipientsReason, "%w (spec.encryption of Repository %q, for %q)", err, to.Repo, to.Package)
	case isUndecryptable && d.Encrypter == nil:
		return problem.Stall(v1alpha1.KeyUnavailableReason,
			"Sluice has encrypted %s of %q, and Repository %q has no spec.encryption to read it with: "+
				"put that back, or decrypt the file in Git", undecryptable.File, to.Package, to.Repo)
	case isUndecryptable:
		steps := "repair the file in Git, or delete it there and run `sluice resolve --take upstream`"
		if d.h.Spec.DriftPolicy == v1alpha1.DriftRevert {
			steps = "set driftPolicy to keep, and then " + steps
		}
		return problem.Stall(v1alpha1.KeyUnavailableReason,
			"in %q, %w: put the key that wrote it back into the Secret of Repository %q; or %s", to.Package, err, to.Repo, steps)
	}
	return problem.Stall(v1alpha1.RenderFailedReason, "%w", err)
}
