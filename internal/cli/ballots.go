package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/text"
)

// leftOutError says why a subject has nothing that can be decided.
type leftOutError struct{ error }

// prepare shows the changes of the subjects, and returns the ballots of those that need a decision.
func (o *decideOptions) prepare(ctx context.Context, subjects []*subjectClient, out, errOut io.Writer) (ballots []*ballot, _ error) {
	states, err := awaitAll(ctx, subjects, o.timeout)
	if err != nil {
		return nil, err
	}
	several := o.several(subjects)
	if several && o.Digest != "" && o.Digest != o.jointDigest(subjects, states) {
		return nil, fmt.Errorf("not %s, since these subjects have changed since that digest, "+
			"or it is that of other subjects or sites: review them again", o.Past())
	}
	var all diff.Joint
	leftOut := o.leftOut
	for i, s := range subjects {
		b := &ballot{decideOptions: *o, subject: s, now: states[i], among: several}
		if several && o.Digest != "" {
			b.Digest = b.now.Digest
		}
		needed, err := b.prepare(ctx, out, errOut)
		if _, offersNothing := errors.AsType[leftOutError](err); offersNothing && o.mayLeaveOut(b.now) {
			leftOut = append(leftOut, err)
		} else if err != nil {
			return nil, err
		}
		if needed {
			ballots = append(ballots, b)
		}
		if needed && several && b.shown != nil {
			all.Add(b.shown)
			fmt.Fprintln(out)
		}
	}
	if !several {
		return ballots, nil
	} else if len(ballots) == 0 {
		return nil, o.nothingAwaits(ctx, subjects[0], leftOut, out, errOut)
	}
	for _, err := range leftOut {
		fmt.Fprintln(out, "Left out:", err)
	}
	fmt.Fprintln(out, all.Total())
	return ballots, nil
}

// nothingAwaits fails if the user may have missed something, or mistyped a label.
func (o *decideOptions) nothingAwaits(ctx context.Context, s *subjectClient, leftOut []error, out, errOut io.Writer) error {
	if len(leftOut) > 0 {
		return errors.Join(leftOut...)
	} else if only := o.selector.selector; only != nil {
		return fmt.Errorf("nothing awaits your decision at a site with %s", subject.FormatSelector(only))
	}
	fmt.Fprintln(out, "Nothing awaits your decision there.")
	return o.noteIfStale(ctx, s, errOut)
}

// cast creates the Approvals, and says what came of each.
func cast(ctx context.Context, ballots []*ballot, out io.Writer) error {
	batch, start := batchOf(ballots), time.Now()
	for i, b := range ballots {
		spec := b.Spec(b.subject.Subject, b.now, start)
		spec.Batch = batch
		var err error
		if b.made, err = b.subject.sign(ctx, b.now.Object, b.shown, spec); err == nil {
			continue
		}
		if b.among {
			err = fmt.Errorf("%s: %w", b.subject, err)
		}
		// The others still wait for this one, so taking them back leaves Git as it was. A veto is better kept.
		for _, earlier := range ballots[:i] {
			if batch != nil {
				err = errors.Join(err, client.IgnoreNotFound(earlier.subject.api.Delete(context.WithoutCancel(ctx), earlier.made)))
			} else {
				fmt.Fprintf(out, "%s %s in approval/%s.\n", earlier.Done(), earlier.subject, earlier.made.Name)
			}
		}
		return err
	}
	var errs []error
	for _, b := range ballots {
		outcome, err := b.subject.settle(ctx, b.Request, b.made, b.now, b.timeout-time.Since(start))
		if err != nil {
			errs = append(errs, err)
			continue
		}
		fmt.Fprintf(out, "%s as %s in approval/%s: %s\n", b.Done(), text.Line(b.made.Spec.Approver, 512), b.made.Name, outcome)
	}
	return errors.Join(errs...)
}

// batchOf returns what has the drafts of several Approvals go in one commit, or nil.
func batchOf(ballots []*ballot) *v1alpha1.Batch {
	if len(ballots) < 2 || ballots[0].Decision != v1alpha1.Approve {
		return nil
	}
	var specs []v1alpha1.ApprovalSpec
	for _, b := range ballots {
		specs = append(specs, b.Spec(b.subject.Subject, b.now, time.Time{}))
	}
	size := int32(len(ballots)) //nolint:gosec // No namespace has 2³¹ subjects.
	return &v1alpha1.Batch{Name: blob.Short(blob.SumJSON(specs), 16), Size: size}
}

// approvalsOf returns what -o prints: the Approval, or a list if the command was about several subjects.
func approvalsOf(ballots []*ballot) any {
	list := &v1alpha1.ApprovalList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ApprovalKind + "List"))
	for _, b := range ballots {
		b.made.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ApprovalKind))
		b.made.ManagedFields = nil
		list.Items = append(list.Items, *b.made)
	}
	if ballots[0].among {
		return list
	}
	return ballots[0].made
}
