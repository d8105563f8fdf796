package draft

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// recipientsIn returns all who can read any Secret that Sluice has encrypted among files, sorted.
func recipientsIn(files tree.Files) (recipients []string) {
	for secret := range maps.Values(sops.Own(files)) {
		recipients = append(recipients, sops.RecipientsOf(secret)...)
	}
	slices.Sort(recipients)
	return slices.Compact(recipients)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

// checkRecipients keeps a draft that was approved before a recipient was removed from being pushed after.
func (d *Draft) checkRecipients(repo *v1alpha1.Repository, files tree.Files) error {
	allowed := repo.Spec.Encryption.ReadersOf(d.Write.Path)
	if status := repo.Status.Encryption; status != nil {
		allowed = append(allowed, status.Recipients...)
	}
	if others := without(recipientsIn(files), allowed); len(others) > 0 {
		return problem.Stall(v1alpha1.InvalidRecipientsReason,
			"the draft is encrypted for %s, which Repository %q does not name for %q", others[0], repo.Name, d.Write.Path)
	}
	return nil
}

// ReaderChanges says who gains and who loses access to the Secrets of the folder that d replaces.
func (d *Draft) ReaderChanges(get blob.Getter) (notes []string, _ error) {
	if d.Write == nil || len(d.Write.Inputs.Recipients) == 0 {
		return nil, nil
	}
	replaced := d.Write.Base.Files
	if replaced == "" && len(d.Leave) > 0 {
		replaced = d.Leave[0].Base.Files
	}
	if replaced == "" {
		return nil, nil
	}
	before, err := get.Files(replaced)
	if err != nil {
		return nil, err
	}
	after, err := get.Files(d.Write.Output)
	was, is := sops.RecipientsBefore(after, before), recipientsIn(after)
	if err != nil || len(was) == 0 || len(is) == 0 {
		return nil, err
	}
	for _, recipient := range without(is, was) {
		notes = append(notes, fmt.Sprintf("%s gains access to the Secrets", recipient))
	}
	for _, recipient := range without(was, is) {
		notes = append(notes, fmt.Sprintf("%s loses access to the Secrets, but can still read their values in Git's history", recipient))
	}
	return notes, nil
}
