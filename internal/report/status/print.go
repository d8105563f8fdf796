package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	maxMessage = 2048
	// maxHydrations is how many of those without a set the tables name.
	maxHydrations = 20
	shortCommit   = 12
)

// Style says how to write for people.
type Style struct {
	Painter text.Painter
	// Namespaces is true if the objects are of several.
	Namespaces bool
}

func (p Phase) colour() text.Colour {
	return map[Phase]text.Colour{Ready: text.Green, Waiting: text.Yellow, Failing: text.Red}[p]
}

// table returns a table whose rows begin with a namespace.
func (st Style) table(headings ...string) *text.Table {
	t := &text.Table{Painter: st.Painter}
	if !st.Namespaces {
		t.Skip = 1
	}
	t.Row(append([]string{"NAMESPACE"}, headings...)...)
	return t
}

// addRow puts cells between an object's name and its reason.
func addRow(t *text.Table, s State, cells ...string) {
	row := slices.Concat([]string{s.Namespace, s.Name}, cells, []string{cmp.Or(s.label, s.Reason)})
	t.ColouredRow(row, map[int]text.Colour{len(row) - 1: s.Phase.colour()})
}

// Tables writes a table for each kind that o has, and then what has gone wrong.
func (st Style) Tables(out io.Writer, o Report) error {
	var sections []string
	if notices := st.notices(o); notices != "" {
		sections = append(sections, notices)
	}
	add := func(rows int, t *text.Table, more string) {
		var b strings.Builder
		_ = t.Print(&b) // A Builder does not fail.
		if rows > 0 {
			sections = append(sections, b.String()+more)
		}
	}
	sets := st.table("SET", "BLUEPRINT", "IN GIT", "PUBLISHED", "UNAPPROVED", "FAILED", "HEALTHY", "WAVE", "STATUS")
	for _, s := range o.Sets {
		c := s.Counts
		var healthy, wave string
		if s.Health != "" {
			healthy = fmt.Sprint(c.Healthy)
		}
		if s.Rollout != nil {
			wave = fmt.Sprintf("%d/%d", s.Rollout.Wave, s.Rollout.Waves)
		}
		versions := s.versions()
		published := fmt.Sprintf("%d/%d", c.Published, c.Targets+c.Lost)
		addRow(sets, s.State, blueprint(s.Upstream), text.Names(versions, len(versions)), published,
			fmt.Sprint(c.AwaitingApproval), fmt.Sprint(c.Failed), healthy, wave)
	}
	add(len(o.Sets), sets, "")

	hydrations := st.table("HYDRATION", "BLUEPRINT", "IN GIT", "FOLDER", "HEALTH", "STATUS")
	shown := worstFirst(o.Hydrations)
	more := ""
	if len(shown) > maxHydrations {
		more = fmt.Sprintf("and %d more, which -o yaml lists\n", len(shown)-maxHydrations)
		shown = shown[:maxHydrations]
	}
	for _, h := range shown {
		addRow(hydrations, h.State, blueprint(h.Upstream), h.Version, h.folder(), string(h.Health))
	}
	add(len(shown), hydrations, more)

	repos := st.table("REPOSITORY", "COMMIT", "PACKAGES", "FOLDERS", "STATUS")
	for _, r := range o.Repositories {
		addRow(repos, r.State, blob.Short(r.Commit, shortCommit), fmt.Sprint(r.Packages), r.folders())
	}
	add(len(o.Repositories), repos, "")

	o.Hydrations = shown
	if waiting := st.waiting(o); waiting != "" {
		sections = append(sections, "Waiting:\n"+waiting)
	}
	if failures := st.failures(o); failures != "" {
		sections = append(sections, "Failures:\n"+failures)
	}
	if invalid := st.invalid(o); invalid != "" {
		sections = append(sections, "In Git, though a cluster would refuse it:\n"+invalid)
	}
	_, err := io.WriteString(out, strings.Join(sections, "\n"))
	return err
}

func worstFirst(hydrations []Hydration) []Hydration {
	order := []Phase{Failing, Waiting, Ready}
	return slices.SortedStableFunc(slices.Values(hydrations), func(a, b Hydration) int {
		return slices.Index(order, a.Phase) - slices.Index(order, b.Phase)
	})
}

func (st Style) failures(o Report) string {
	var b strings.Builder
	say := func(kind string, s State, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&b, "  %s: %s\n", st.name(kind, s), line)
		}
	}
	own := func(kind string, s State) {
		if s.Phase == Failing {
			say(kind, s, st.condition(s))
		}
	}
	for _, s := range o.Sets {
		// Any other message of a set with failed sites only repeats their first cause.
		if len(s.Failures) == 0 || s.Rollout != nil && s.Rollout.Stopped {
			own("set", s.State)
		}
		say("set", s.State, st.causes(s)...)
		if s.Counts.Unhealthy > 0 {
			say("set", s.State, text.Line(s.Health, maxMessage))
		}
	}
	for _, h := range o.Hydrations {
		own("hydration", h.State)
	}
	for _, r := range o.Repositories {
		own("repository", r.State)
	}
	return b.String()
}

// invalid returns a line for each group of findings that Git holds.
func (st Style) invalid(o Report) string {
	var b strings.Builder
	say := func(name, unit string, all []diff.Findings) {
		for _, f := range all {
			if f.Outcome != v1alpha1.OutcomeInGit {
				continue
			}
			for _, g := range f.Groups {
				sites := text.Line(text.Names(g.Sites, g.Count), maxMessage)
				fmt.Fprintf(&b, "  %s: at %s (%s): %s\n", name, text.Count(g.Count, unit), sites, g.Line())
			}
			if f.MoreGroups > 0 {
				fmt.Fprintf(&b, "  %s: and %s\n", name, text.Count(f.MoreGroups, "more finding"))
			}
			for _, note := range f.Notes {
				fmt.Fprintf(&b, "  %s: %s\n", name, text.Line(note, maxMessage))
			}
		}
	}
	for _, s := range o.Sets {
		say(st.name("set", s.State), s.Unit, s.Findings)
	}
	for _, h := range o.Hydrations {
		say(st.name("hydration", h.State), "site", h.Findings)
	}
	return b.String()
}

func (st Style) name(kind string, s State) string {
	if st.Namespaces {
		return text.Line(kind+"/"+s.Name+" -n "+s.Namespace, maxMessage)
	}
	return text.Line(kind+"/"+s.Name, maxMessage)
}

func (st Style) condition(s State) string {
	return st.Painter.Paint(s.Phase.colour(), text.Line(cmp.Or(s.label, s.Reason), maxMessage)) + ": " + text.Line(s.Message, maxMessage)
}

// causes returns a line for each cause of failure, the most widespread first.
func (st Style) causes(s Set) (lines []string) {
	rest := s.Counts.Failed
	for _, f := range s.Failures {
		rest -= f.Count
		detail := fmt.Sprintf("at %s (%s): %s", text.Count(f.Count, s.Unit), text.Names(f.Targets, int(f.Count)), f.Message)
		lines = append(lines, st.Painter.Paint(text.Red, text.Line(f.Reason, maxMessage))+" "+text.Line(detail, maxMessage))
	}
	if rest > 0 {
		lines = append(lines, "other causes at "+text.Count(rest, s.Unit))
	}
	return lines
}

// Details writes all that is known of each object.
func (st Style) Details(out io.Writer, o Report) error {
	var b strings.Builder
	b.WriteString(st.notices(o))
	painted := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&b, "%-12s%s\n", label, line)
				label = ""
			}
		}
	}
	field := func(label string, lines ...string) {
		for _, line := range lines {
			painted(label, text.Line(line, maxMessage))
			label = ""
		}
	}
	head := func(kind string, s State) {
		field("Name:", kind+"/"+s.Name)
		field("Namespace:", s.Namespace)
		painted("Status:", st.condition(s))
	}
	for _, s := range o.Sets {
		s.Message = diff.WithoutFindings(s.Message, s.Failures)
		head("set", s.State)
		field("Blueprint:", source(s.Upstream))
		field("In Git:", s.versions()...)
		field("Plan:", s.Plan)
		painted(strings.ToUpper(s.Unit[:1])+s.Unit[1:]+"s:", st.bar(s.Counts)+" "+tally(s.Counts))
		field("Waiting:", verdict.Lines(s.Waiting)...)
		field("Waves:", waves(s.Rollout)...)
		field("Health:", s.Health)
		painted("Failures:", st.causes(s)...)
		_ = diff.WriteFindings(&b, st.Painter, s.Findings) // A Builder does not fail.
	}
	for _, h := range o.Hydrations {
		if h.Reason == v1alpha1.InvalidOutputReason && diff.HeldSites(h.Findings) > 0 {
			h.Message = diff.HeldMessage
		}
		waiting := ""
		if h.Waiting != nil && h.Waiting.DraftState() == verdict.Awaiting {
			waiting = h.Waiting.Message
		} else if h.Waiting != nil {
			h.Message = h.Waiting.Message
		}
		head("hydration", h.State)
		field("Waiting:", waiting)
		field("Set:", h.Set)
		field("Blueprint:", source(h.Upstream))
		field("Folder:", h.folder())
		field("In Git:", h.inGit())
		field("Draft:", h.Draft)
		field("Health:", string(h.Health))
		field("Warnings:", h.Warnings...)
		_ = diff.WriteFindings(&b, st.Painter, h.Findings)
	}
	for _, r := range o.Repositories {
		head("repository", r.State)
		field("Commit:", r.Commit)
		field("Packages:", fmt.Sprint(r.Packages))
		field("Folders:", r.folders())
	}
	_, err := io.WriteString(out, b.String())
	return err
}

func blueprint(u v1alpha1.Upstream) string {
	if u.Revision == "" {
		return cmp.Or(u.Package, u.ConfigMap)
	}
	return u.Package + "@" + u.Revision
}

func source(u v1alpha1.Upstream) string {
	if u.Repo == "" {
		return "configmap/" + u.ConfigMap
	}
	return blueprint(u) + " from repository/" + u.Repo
}

// versions names a package only where the set's blueprint does not.
func (s Set) versions() (lines []string) {
	for _, v := range s.Versions {
		name := v.Revision
		if v.Package != s.Upstream.Package {
			name = v.Package + "@" + name
		}
		lines = append(lines, fmt.Sprintf("%s (%s)", name, text.Count(v.Sites, s.Unit)))
	}
	return lines
}

func waves(r *v1alpha1.RolloutStatus) []string {
	if r == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("wave %d of %d, whose turn came at %s", r.Wave, r.Waves, r.Opened.UTC().Format(time.RFC3339))}
	if r.Until != nil {
		lines = append(lines, "waiting until "+r.Until.UTC().Format(time.RFC3339))
	}
	if r.Stopped {
		lines = append(lines, "stopped by "+text.Count(r.Failures, "failure"))
	} else if r.Failures > 0 {
		lines = append(lines, text.Count(r.Failures, "failure")+", which maxFailures allows")
	}
	if r.RolledBack > 0 {
		lines = append(lines, text.Count(r.RolledBack, "site")+" rolled back")
	}
	return lines
}

func (h Hydration) folder() string { return h.Downstream.Repo + ":" + h.Downstream.Package }

func (h Hydration) inGit() string {
	if h.Version == "" {
		return "nothing"
	}
	line := h.Version
	if h.Commit != "" {
		line += " since commit " + blob.Short(h.Commit, shortCommit)
	}
	if h.Pinned {
		line += ", pinned by a rollback"
	}
	if h.Drifted {
		line += ", with people's edits"
	}
	return line
}

func (r Repository) folders() string {
	if !r.Deployment {
		return ""
	}
	return fmt.Sprint(r.Folders)
}
