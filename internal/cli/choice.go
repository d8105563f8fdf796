package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/text"
)

// choice is the flags by which a command takes several subjects, and some of their sites.
type choice struct {
	cluster  Cluster
	all      bool
	site     siteFlag
	selector selectorFlag
	// searches is set if the command is about what Git holds too, so that a suspended set has something to offer.
	searches bool
	// leftOut says which sets open has passed over, and why.
	leftOut []error
}

// addTo adds the flags, and checks the arguments against them. verb is what the command does to a site.
func (o *choice) addTo(cmd *cobra.Command, verb string) {
	flags := cmd.Flags()
	o.cluster.addNamespacedFlags(flags)
	flags.BoolVar(&o.all, "all", false, "take every set of the namespace, and every Hydration that has none")
	flags.VarP(&o.selector, "selector", "l", verb+" only the sites with these labels")
	flags.Var(&o.site, "site", verb+" only this site, by the name of its target or its Hydration")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case o.all && len(args) > 0:
			return errors.New("--all takes every set: leave it out, or the names")
		case o.site != "" && o.selector.selector != nil:
			return errors.New("--site picks one site, and --selector several: leave one of them out")
		case !o.all:
			return cobra.MinimumNArgs(1)(cmd, args)
		}
		return nil
	}
}

// several reports whether the output is that of several subjects. With --all it is, however many there are.
func (o *choice) several(subjects []*subjectClient) bool { return o.all || len(subjects) > 1 }

// mayLeaveOut reports whether a command goes on without a subject that offers nothing.
// One that was asked for by name, or is about to offer something, must not be missed.
func (o *choice) mayLeaveOut(now subject.State) bool { return o.all && !now.Drafting }

// open returns at least one subject. With --site, all are Hydrations.
func (o *choice) open(ctx context.Context, args []string) ([]*subjectClient, error) {
	subjects, err := o.named(ctx, args)
	if err == nil && o.selector.selector != nil && len(subjects) > 1 {
		return o.withLabels(ctx, subjects)
	} else if err != nil || o.site == "" {
		return subjects, err
	}
	var found []*subjectClient
	for _, s := range subjects {
		if o.all && !s.IsSet() {
			found = append(found, s)
			continue
		}
		children, err := s.children(ctx, string(o.site))
		if err == nil && len(children) == 0 && !o.all {
			err = s.errNoSite(string(o.site))
		}
		if err != nil {
			return nil, err
		}
		if o.all && !o.searches && len(children) > 0 && s.isSuspended(ctx) {
			o.leftOut = append(o.leftOut, s.ErrSuspended())
			continue
		}
		found = append(found, children...)
	}
	if len(found) == 0 && len(o.leftOut) > 0 {
		return nil, errors.Join(o.leftOut...)
	} else if len(found) == 0 {
		return nil, fmt.Errorf("no set in namespace %s has a site %q", subjects[0].namespace, o.site)
	}
	return found, nil
}

// isSuspended is false for a subject that cannot be read. The command finds that out for itself.
func (s *subjectClient) isSuspended(ctx context.Context) bool {
	o, err := s.get(ctx)
	return err == nil && *subject.SuspendField(o)
}

// withLabels returns the sets whose sites the selector can tell apart. Only --all goes on without the others.
func (o *choice) withLabels(ctx context.Context, sets []*subjectClient) (kept []*subjectClient, _ error) {
	selector, err := o.selector.selector.AsSelector()
	if err != nil {
		return nil, err
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.HydrationKind + "List"))
	if err := sets[0].api.List(ctx, &list, client.InNamespace(sets[0].namespace), client.HasLabels{v1alpha1.SetLabel}); err != nil {
		return nil, fmt.Errorf("list the Hydrations: %w", err)
	}
	sites := make([]v1alpha1.Hydration, len(list.Items))
	for i := range list.Items {
		sites[i].ObjectMeta = list.Items[i].ObjectMeta
	}
	gaps := subject.LabelGaps(selector, sites)
	for _, s := range sets {
		if gap, found := gaps[s.Name]; found {
			o.leftOut = append(o.leftOut, fmt.Errorf("%s does not give its sites the label %q, which %q has in set/%s: add it to that set",
				s, gap.Label, gap.Site, gap.Other))
		} else {
			kept = append(kept, s)
		}
	}
	if !o.all || len(kept) == 0 {
		return kept, errors.Join(o.leftOut...)
	}
	return kept, nil
}

// openToRead also waits for the subjects' drafts, and returns their states and the client for their files.
func (o *choice) openToRead(
	ctx context.Context, args []string, timeout time.Duration,
) (subjects []*subjectClient, states []subject.State, files *serve.Client, err error) {
	if subjects, err = o.open(ctx, args); err != nil {
		return nil, nil, nil, err
	}
	if files, err = o.cluster.files(subjects[0].api, timeout); err != nil {
		return nil, nil, nil, err
	}
	states, err = awaitAll(ctx, subjects, timeout)
	return subjects, states, files, err
}

func (o *choice) named(ctx context.Context, args []string) (subjects []*subjectClient, _ error) {
	if len(args) == 0 {
		return o.everything(ctx)
	}
	for _, arg := range args {
		s, err := o.cluster.open(arg, o.selector.selector)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(subjects, func(other *subjectClient) bool { return other.Subject == s.Subject }) {
			subjects = append(subjects, s)
		}
	}
	return subjects, nil
}

// everything returns the sets of the namespace, and those Hydrations without one that the flags select.
func (o *choice) everything(ctx context.Context) (subjects []*subjectClient, _ error) {
	api, namespace, err := o.cluster.connect()
	if err != nil {
		return nil, err
	}
	home := &subjectClient{Ref: o.cluster.ref(v1alpha1.Subject{}), api: api, namespace: namespace}
	withoutSet, err := labels.Parse("!" + v1alpha1.SetLabel)
	if err != nil {
		return nil, err
	}
	var sets v1alpha1.PackageVariantSetList
	var single v1alpha1.HydrationList
	if err := api.List(ctx, &sets, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("list the sets: %w", err)
	}
	if err := api.List(ctx, &single, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: withoutSet}); err != nil {
		return nil, fmt.Errorf("list the Hydrations: %w", err)
	}
	for i := range sets.Items {
		subjects = append(subjects, home.other(v1alpha1.PackageVariantSetKind, sets.Items[i].Name))
	}
	for i := range single.Items {
		h := &single.Items[i]
		atSite := o.site == "" || slices.Contains([]string{h.Name, path.Base(h.Spec.Downstream.SiteFolder())}, string(o.site))
		if atSite && o.selector.selector == nil {
			subjects = append(subjects, home.other(v1alpha1.HydrationKind, h.Name))
		}
	}
	if len(subjects) == 0 {
		return nil, fmt.Errorf("%s has no set: -n chooses another", describeNamespace(namespace))
	}
	return subjects, nil
}

// awaitAll gives the manager one timeout to answer for all subjects.
func awaitAll(ctx context.Context, subjects []*subjectClient, timeout time.Duration) (states []subject.State, _ error) {
	deadline := time.Now().Add(timeout)
	for _, s := range subjects {
		now, err := s.await(ctx, time.Until(deadline))
		if err != nil {
			return nil, err
		}
		states = append(states, now)
	}
	return states, nil
}

// jointDigest names the plans and drafts of some subjects together, in whichever order they were given.
// It has the selector too, so that the review of a few sites cannot approve them all.
func (o *choice) jointDigest(subjects []*subjectClient, states []subject.State) string {
	digests := map[string]string{"selector": o.selector.String()}
	for i, s := range subjects {
		digests[s.String()] = states[i].Digest
	}
	return blob.SumJSON(digests)
}

// siteFlag is --site.
type siteFlag string

func (*siteFlag) Type() string     { return "SITE" }
func (f *siteFlag) String() string { return string(*f) }

func (f *siteFlag) Set(value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		// An unset shell variable must not widen a command to the whole fleet.
		return errors.New("it is empty: leave the flag out to mean every site")
	case *f != "" && string(*f) != value:
		return errors.New("give it once, or pick several sites by their labels")
	}
	*f = siteFlag(value)
	return nil
}

// addSiteFlag lets a command that takes hydration/NAME first take a set and a site in its place.
func addSiteFlag(cmd *cobra.Command) {
	var site siteFlag
	cmd.Flags().Var(&site, "site", "with set/NAME, take that set's Hydration for this site")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if site == "" {
			return run(cmd, args)
		} else if len(args) == 0 {
			return errors.New("--site picks a site of a set: name that as set/NAME")
		}
		set, err := clusterOf(cmd).openAny(args[0])
		if err != nil {
			return err
		}
		found, err := set.children(cmd.Context(), string(site))
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			return set.errNoSite(string(site))
		case len(found) > 1:
			var names []string
			for _, s := range found {
				names = append(names, s.String())
			}
			return fmt.Errorf("%q has several Hydrations, so name one: %s", site, text.Names(names, len(names)))
		}
		return run(cmd, append([]string{found[0].String()}, args[1:]...))
	}
}
