package metrics

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

const (
	alertsFile    = "../../../config/monitoring/alerts.yaml"
	dashboardFile = "../../../config/monitoring/dashboard.json"
	casesFile     = "testdata/alerts_test.yaml"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read[T any](t *testing.T, name string) (value T) {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	must(t, yaml.Unmarshal(data, &value))
	return value
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), need.Program(t, "promtool"), args...).CombinedOutput(); err != nil {
		t.Fatalf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

type alert struct {
	Alert, Expr string
	Annotations struct{ Summary string }
}

func alerts(t *testing.T) (all []alert) {
	t.Helper()
	for _, group := range read[struct{ Groups []struct{ Rules []alert } }](t, alertsFile).Groups {
		all = append(all, group.Rules...)
	}
	return all
}

func TestEachAlertFiresAndStaysQuiet(t *testing.T) {
	promtool(t, "check", "rules", "--lint-fatal", alertsFile)
	promtool(t, "test", "rules", casesFile)

	type outcome struct {
		alert string
		fires bool
	}
	tested := map[outcome]bool{}
	for _, test := range read[struct {
		Tests []struct {
			Cases []map[string]any `json:"alert_rule_test"`
		}
	}](t, casesFile).Tests {
		for _, c := range test.Cases {
			tested[outcome{fmt.Sprint(c["alertname"]), c["exp_alerts"] != nil}] = true
		}
	}
	for _, a := range alerts(t) {
		if !tested[outcome{a.Alert, true}] || !tested[outcome{a.Alert, false}] {
			t.Errorf("%s must show %s both firing and quiet", casesFile, a.Alert)
		}
	}
}

func TestAlertsReadWhatIsExported(t *testing.T) {
	var queries []string
	for _, a := range alerts(t) {
		if strings.HasPrefix(a.Expr, "absent(") {
			queries = append(queries, "absent("+a.Expr+")")
		} else {
			queries = append(queries, labelled(a.Expr, a.Annotations.Summary))
		}
	}
	wantData(t, queries)
}

func TestDashboardReadsWhatIsExported(t *testing.T) {
	dashboard := read[struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}](t, dashboardFile)

	var queries []string
	for _, variable := range dashboard.Templating.List {
		if match := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query); match != nil {
			queries = append(queries, labelled(match[1], "{{"+match[2]+"}}"))
		} else if variable.Type == "query" {
			t.Errorf("cannot check the variable %s", variable.Query)
		}
	}
	grafana := strings.NewReplacer("$namespace", "edge", "$__rate_interval", "2h")
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, labelled(grafana.Replace(target.Expr), target.LegendFormat))
		}
	}
	wantData(t, queries)
}

// labelled narrows a query to the numbers that have each label which a template shows.
func labelled(query, template string) string {
	query = "(" + query + ") >= 0"
	for _, match := range regexp.MustCompile(`{{ *(?:\$labels\.)?(\w+) *}}`).FindAllStringSubmatch(template, -1) {
		query += " unless on (" + match[1] + ") vector(0)"
	}
	return query
}

// wantData checks that each query finds something after two days of troubledFleet.
func wantData(t *testing.T, queries []string) {
	t.Helper()
	type object = map[string]any
	var series, cases []object
	for line := range strings.Lines(scrape(t)) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			series = append(series, object{"series": name, "values": "0+" + value + "x576"})
		}
	}
	for _, query := range queries {
		cases = append(cases, object{"expr": "count(" + query + ") > bool 0", "eval_time": "48h", "exp_samples": []object{{"value": 1}}})
	}
	data, err := yaml.Marshal(object{"tests": []object{{"interval": "5m", "input_series": series, "promql_expr_test": cases}}})
	must(t, err)
	file := filepath.Join(t.TempDir(), "test.yaml")
	must(t, os.WriteFile(file, data, 0o600))
	promtool(t, "test", "rules", file)
}

// scrape returns Sluice's part of the page that a manager of troubledFleet serves.
func scrape(t *testing.T) string {
	t.Helper()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	defer s.Close()
	Renders.Observe(time.Now(), nil)
	Pushes.Observe(time.Now(), errors.New("refused"))

	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(&State{Cache: troubledFleet{}, Store: s}, Renders.seconds, Pushes.seconds)
	families, err := registry.Gather()
	must(t, err)
	var page strings.Builder
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&page, family)
		must(t, err)
	}
	return page.String()
}

// troubledFleet is a cache with a cause for each alert.
type troubledFleet struct{ client.Reader }

func (troubledFleet) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	notReady := func(reason string) []metav1.Condition {
		since := metav1.NewTime(time.Now().Add(-time.Hour))
		return []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionFalse, Reason: reason, LastTransitionTime: since}}
	}
	switch list := list.(type) {
	case *v1alpha1.PackageVariantSetList:
		for name, reason := range map[string]string{"upf": v1alpha1.RolloutStoppedReason, "dns": v1alpha1.AwaitingApprovalReason} {
			set := v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: name}}
			set.Status.Conditions, set.Status.Counts = notReady(reason), &v1alpha1.SetCounts{Failed: 1}
			list.Items = append(list.Items, set)
		}
	case *v1alpha1.RepositoryList:
		repo := v1alpha1.Repository{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "fleet"}}
		repo.Status.Conditions = notReady(v1alpha1.FetchFailedReason)
		list.Items = append(list.Items, repo)
	}
	return nil
}
