package health

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// application is what matters of an Argo CD Application. Its sync status is a
// comparison with Git, its health is that of whatever runs, and its operation
// is the last attempt to apply. Each may be about another revision.
type application struct {
	compared, syncStatus  string
	health, healthMessage string
	problem               string
	operation             operation
	// assessed is false until health has been looked at after the operation.
	assessed bool
}

type operation struct {
	revision, phase, message string
}

func readApplication(object map[string]any) Report {
	app := parseApplication(object)
	op, synced := app.operation, app.syncStatus == "Synced"
	switch op.phase {
	case "Running", "Terminating":
		return At(op.revision).With(Progressing, "Argo CD is syncing the Application")
	case "Failed", "Error":
		// A later commit that matches the cluster needs no sync, so the failed
		// one stays in the status.
		if !synced || op.revision == app.compared {
			return At(op.revision).With(Failed, explain("the sync failed", op.message))
		}
	}
	// What runs is the compared revision, or else the last that was synced.
	report := At(op.revision)
	if synced {
		report = At(app.compared)
	}
	switch {
	case app.problem != "":
		report.Message, report.Stuck = app.problem, true
	case app.syncStatus == "" || app.health == "":
		report.Message = "Argo CD has not reconciled the Application yet"
	case !app.assessed:
		report.Message = "Argo CD has not assessed the Application since its sync"
	case app.health == "Degraded" && report.Revision() != "":
		report.Verdict, report.Message = Failed, explain("the Application is Degraded", app.healthMessage)
	case !synced:
		report.Message = "the Application's sync status is " + app.syncStatus
	case app.health == "Healthy":
		report.Verdict, report.Message = Healthy, "the Application is Synced and Healthy"
	default:
		report.Message = explain("the Application's health is "+app.health, app.healthMessage)
	}
	return report
}

func parseApplication(object map[string]any) application {
	status := field[any](object, "status")
	sources := field[[]any](status, "sync", "comparedTo", "sources")
	if sources == nil {
		sources = field[[]any](object, "spec", "sources")
	}
	app := application{
		compared:      sourceRevision(field[any](status, "sync"), sources),
		syncStatus:    field[string](status, "sync", "status"),
		health:        field[string](status, "health", "status"),
		healthMessage: field[string](status, "health", "message"),
		assessed:      true,
	}
	for _, problem := range []string{"ComparisonError", "InvalidSpecError"} {
		if c := condition(object, problem); c != nil {
			app.problem = explain(problem, field[string](c, "message"))
		}
	}
	if state := field[any](status, "operationState"); !field[bool](state, "operation", "sync", "dryRun") {
		app.operation = operation{
			revision: cmp.Or(
				sourceRevision(field[any](state, "syncResult"), sources),
				sourceRevision(field[any](state, "operation", "sync"), sources)),
			phase:   field[string](state, "phase"),
			message: field[string](state, "message"),
		}
		reconciled, finished := moment(status, "reconciledAt"), moment(state, "finishedAt")
		// Both count in seconds, and a sync can end in the second of the comparison that started it. That
		// comparison is OutOfSync, and has the health of what ran before.
		app.assessed = finished.IsZero() || reconciled.After(finished) || reconciled.Equal(finished) && app.syncStatus == "Synced"
	}
	// A sync that has been asked for has no state of its own yet.
	if requested := field[any](object, "operation"); requested != nil && !field[bool](requested, "sync", "dryRun") {
		app.operation = operation{revision: sourceRevision(field[any](requested, "sync"), sources), phase: "Running"}
	}
	return app
}

// sourceRevision reads revision, or revisions, which has one for each source. Of
// those it takes the first folder: a chart has a version, and a source
// with no path only lends its files to another.
func sourceRevision(holder any, sources []any) string {
	if own := field[[]any](holder, "sources"); own != nil {
		sources = own
	}
	revisions := field[[]any](holder, "revisions")
	if len(revisions) == 0 {
		return At(field[string](holder, "revision")).Revision()
	}
	folder := slices.IndexFunc(sources, isFolder)
	for i, item := range revisions {
		revision, _ := item.(string)
		if at := At(revision); i == folder || folder < 0 && at.Commit != "" {
			return at.Revision()
		}
	}
	return ""
}

func isFolder(source any) bool {
	return field[string](source, "path") != "" && field[string](source, "chart") == ""
}

// applicationScope reads the source that the status is about, since the spec may be newer.
// It is unknown if a tool makes the manifests, which could read anything.
func applicationScope(object map[string]any) Scope {
	compared := field[any](object, "status", "sync", "comparedTo")
	sources := slices.Concat(field[[]any](compared, "sources"), []any{field[any](compared, "source")})
	i := slices.IndexFunc(sources, isFolder)
	if i < 0 || field[any](sources[i], "plugin") != nil || field[any](sources[i], "helm") != nil {
		return Scope{}
	}
	scope := ScopeOf(field[string](sources[i], "path"))
	scope.Flat = !field[bool](sources[i], "directory", "recurse")
	scope.InArtifact = strings.HasPrefix(field[string](sources[i], "repoURL"), "oci://")
	return scope
}

// moment returns zero for a time that is missing.
func moment(object any, key string) time.Time {
	t, _ := time.Parse(time.RFC3339, field[string](object, key))
	return t
}
