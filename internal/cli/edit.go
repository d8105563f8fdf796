package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/sitepatch"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/text"
)

// siteEditor is one run of `sluice edit`.
type siteEditor struct {
	*subjectClient
	files        *serve.Client
	timeout      time.Duration
	allowSecrets bool
}

func newEditCommand() *cobra.Command {
	var cluster Cluster
	var e siteEditor
	cmd := &cobra.Command{
		Use:   "edit hydration/NAME",
		Short: "Edit one site's objects, and keep the difference as patches",
		Long: `Open a site's objects in $KUBE_EDITOR or $EDITOR: those of its waiting draft, or
else the published ones. What you change, remove or add is stored in the
Hydration's spec.sitePatches, is approved as usual, and outlasts upgrades.

If anything fails, the spec stays as it was and your text is kept in a file.`,
		Example: `  sluice edit hydration/upf-site-00007
  sluice approve hydration/upf-site-00007`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if e.subjectClient, err = cluster.open(args[0], nil); err != nil {
				return err
			} else if e.IsSet() {
				return fmt.Errorf("edit takes one site, as hydration/NAME or with --site: "+
					"to change all of %s, give its template patches", e.Ref)
			}
			if e.files, err = cluster.files(e.api, e.timeout); err != nil {
				return err
			}
			return e.run(cmd)
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	cmd.Flags().BoolVar(&e.allowSecrets, "allow-secret-values", false,
		"store a Secret's values in the spec, where every reader of the Hydration sees them")
	addTimeoutFlag(cmd.Flags(), &e.timeout)
	return cmd
}

// editedSite is a Hydration with the output of its spec.
type editedSite struct {
	sitepatch.Published
	h *v1alpha1.Hydration
}

// errUnanswered says that the manager has not rendered the spec in time.
var errUnanswered = errors.New("the manager has not answered its spec")

// site waits for the output of the current spec.
func (e *siteEditor) site(ctx context.Context) (site editedSite, _ error) {
	now, err := e.await(ctx, e.timeout)
	if err != nil {
		return site, err
	}
	h, _ := now.Object.(*v1alpha1.Hydration)
	site.h = h
	generation := h.Generation
	switch {
	case h.Spec.AsBlueprint != nil:
		return site, fmt.Errorf("%s publishes a blueprint: change that with `sluice pkg get` and `sluice pkg push`", e.Ref)
	case h.Spec.State == v1alpha1.Absent:
		return site, fmt.Errorf("%s is Absent, so it has no output", e.Ref)
	case h.Pin() != nil:
		return site, fmt.Errorf("a rollback pins %s, so no patch applies: end it with `sluice unpin`", e.Ref)
	case now.Drafting:
		return site, fmt.Errorf("%s: %w: %s", e.Ref, errUnanswered, now.Message)
	case !subject.IsSettled(h) && !h.Waiting():
		return site, fmt.Errorf("%s is %s: %s", e.Ref, h.Status.Ready().Reason, now.Message)
	}
	get, output, render, err := e.listings(ctx, h)
	if err != nil {
		return site, err
	} else if h.Generation != generation {
		return site, e.changed()
	}
	site.Output, err = get.Files(output)
	if err == nil && render != "" {
		site.Render, err = get.Files(render)
	}
	return site, err
}

func (e *siteEditor) listings(ctx context.Context, h *v1alpha1.Hydration) (_ blob.Getter, output, render string, _ error) {
	if draft.Unpublished(&h.Status) {
		d, get, err := e.files.Draft(ctx, h)
		if err == nil && d.Write != nil {
			return get, d.Write.Output, d.Write.Render, nil
		} else if err != nil && draft.Unpublished(&h.Status) { // Else it was published just now.
			return nil, "", "", err
		}
	}
	get, err := e.files.Published(ctx, h)
	if err != nil {
		return nil, "", "", err
	}
	return get, h.Status.Published.Output, h.Status.Published.Render, nil
}

func (e *siteEditor) changed() error {
	return fmt.Errorf("%s has changed in the meantime: edit it again", e.Ref)
}

func (e *siteEditor) run(cmd *cobra.Command) error {
	site, err := e.site(cmd.Context())
	if err != nil {
		return err
	}
	shown, sealed, err := site.Text()
	if err != nil {
		return err
	} else if len(sealed) > 0 {
		cmd.PrintErrln("warning: left out, since SOPS has encrypted them:", text.Line(text.Names(sealed, len(sealed)), maxMessage))
	}
	// Only the user can enter the folder: the text may hold Secrets.
	dir, err := os.MkdirTemp("", "sluice-edit-")
	if err != nil {
		return err
	}
	file := filepath.Join(dir, text.Name(site.h.Name, 100)+".yaml")
	if err := os.WriteFile(file, shown, 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	errEditor := runEditor(cmd, file)
	typed, errRead := os.ReadFile(file)
	err = errors.Join(errEditor, errRead)
	switch {
	case bytes.Equal(typed, shown) || len(bytes.TrimSpace(typed)) == 0:
		if err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Nothing was changed.")
	case err == nil:
		err = e.save(cmd, site, file, typed)
	}
	if err != nil {
		return fmt.Errorf("%s\nYour text is kept in %s", text.Line(err.Error(), 2*maxMessage), file)
	}
	return os.RemoveAll(dir)
}

func (e *siteEditor) save(cmd *cobra.Command, site editedSite, file string, typed []byte) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	edit, err := site.Edit(site.h.Spec.SitePatches, filepath.Base(file), typed)
	switch {
	case err != nil:
		return err
	case len(edit.Changes) == 0:
		fmt.Fprintln(out, "Nothing was changed: a patch holds values, and neither comments nor layout.")
		return nil
	case len(edit.Secrets) > 0 && !e.allowSecrets:
		return fmt.Errorf("the values of %s would stand in plain text in the spec and in Git: "+
			"encrypt the Secret in the blueprint, or pass --allow-secret-values", text.Names(edit.Secrets, len(edit.Secrets)))
	}
	// An input or Git can change the output while the spec stays.
	if now, err := e.site(ctx); err != nil {
		return err
	} else if !reflect.DeepEqual(now.Published, site.Published) {
		return e.changed()
	}
	written, err := e.write(ctx, site.h, edit.Patches)
	if err != nil {
		return err
	}
	after, err := e.site(ctx)
	if after.h == nil || errors.Is(err, errUnanswered) || errors.Is(err, serve.ErrUnreachable) || ctx.Err() != nil {
		return fmt.Errorf("the patches are stored, but their output could not be checked: %w", err)
	} else if err == nil {
		err = edit.Check(after.Output)
	}
	if err != nil {
		// A validator's refusal must not leave the site stalled.
		if _, undoErr := e.write(ctx, written, site.h.Spec.SitePatches); undoErr != nil {
			return fmt.Errorf("%w; the patches are still in spec.sitePatches: %w", err, undoErr)
		}
		return fmt.Errorf("the patches were taken back, since with them %w", err)
	}
	for _, change := range edit.Changes {
		fmt.Fprintln(out, " ", text.Line(change, maxMessage))
	}
	fmt.Fprintf(out, "Stored in spec.sitePatches of %s: %s.\n", e.Ref, text.Line(after.h.Status.Ready().Message, maxMessage))
	return nil
}

// write sets the patches if the spec still is that of seen.
func (e *siteEditor) write(ctx context.Context, seen *v1alpha1.Hydration, patches []v1alpha1.Patch) (written *v1alpha1.Hydration, _ error) {
	err := e.editSpec(ctx, func(h *v1alpha1.Hydration) error {
		if h.UID != seen.UID || h.Generation != seen.Generation {
			return e.changed()
		}
		h.Spec.SitePatches = patches
		written = h
		return nil
	})
	return written, err
}
