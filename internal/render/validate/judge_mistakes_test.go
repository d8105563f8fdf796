package validate_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// This file makes the mistakes of a person who edits a manifest. It knows nothing of the
// validator, nor which of its edits are harmless: the API server decides that.

// A mutant is a valid object with one mistake.
type mutant struct {
	object      map[string]any
	description string
}

// mutate returns a copy of valid with one mistake. It picks the mistake before the place,
// or else the easy ones that fit every place, such as a wrong type, would fill the sample.
func mutate(r *rand.Rand, valid map[string]any) mutant {
	object := runtime.DeepCopyJSON(valid)
	e := editor{Rand: r, root: object, places: placesIn(object, "", nil)}
	for {
		m := pick(r, mistakes)
		fitting := e.where(m.fits)
		if len(fitting) == 0 {
			continue
		}
		p := pick(r, fitting)
		result := m.make(e, p)
		return mutant{object, fmt.Sprintf("%s at %s: %.70s", m.name, p.path, fmt.Sprintf("%#v", result))}
	}
}

// A place is a field or a list item.
type place struct {
	path   string
	value  any
	parent map[string]any // nil for a list item
	key    string
	set    func(any)
	drop   func()
}

func placesIn(value any, path string, set func(any)) []place {
	var children []place
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			children = append(children, place{
				path: path + "." + key, value: v[key], parent: v, key: key,
				set:  func(x any) { v[key] = x },
				drop: func() { delete(v, key) },
			})
		}
	case []any:
		for i := range v {
			children = append(children, place{
				path: fmt.Sprintf("%s[%d]", path, i), value: v[i],
				set:  func(x any) { v[i] = x },
				drop: func() { set(slices.Delete(v, i, i+1)) },
			})
		}
	}
	places := slices.Clone(children)
	for _, child := range children {
		places = append(places, placesIn(child.value, child.path, child.set)...)
	}
	return places
}

// An editor has one copy of an object to spoil.
type editor struct {
	*rand.Rand
	root   map[string]any
	places []place
}

func (e editor) where(fits func(place) bool) []place {
	return slices.DeleteFunc(slices.Clone(e.places), func(p place) bool { return !fits(p) })
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

// A mistake's make edits the object, and returns what it wrote.
type mistake struct {
	name string
	fits func(place) bool
	make func(editor, place) any
}

var mistakes = []mistake{
	{"misspelt field", isField, func(e editor, p place) any { return rename(p, misspell(e.Rand, p.key)) }},
	{"bad key", isField, func(e editor, p place) any { return rename(p, pick(e.Rand, badNames)) }},
	{"dropped field", isField, drop},
	{"dropped item", func(p place) bool { return !isField(p) }, drop},
	{"unknown field", is[map[string]any], addUnknownField},
	{"known field added", func(p place) bool { return len(additionsFor(p)) > 0 }, addKnownField},
	{"misplaced field", isField, misplace},
	{"wrong type", anywhere, replace(wrongType)},
	{"null", anywhere, oneOf[any](nil)},
	{"empty", func(p place) bool { return emptyLike(p.value) != nil }, replace(func(_ editor, v any) any { return emptyLike(v) })},
	{"duplicated item", is[[]any], replace(duplicateItem)},
	{"misspelt value", is[string], replace(func(e editor, v string) any { return misspell(e.Rand, v) })},
	{"bad enum value", isEnum, replace(func(e editor, v string) any {
		return pick(e.Rand, []string{strings.ToLower(v), "Auto", v + "s"})
	})},
	{"other enum value", isEnum, replace(func(e editor, v string) any { return pick(e.Rand, alternatives(v)) })},
	{"bad name", is[string], oneOf(badNames...)},
	{"too long", is[string], replace(func(e editor, v string) any { return v + strings.Repeat("x", pick(e.Rand, []int{15, 63, 253})) })},
	{"changed text", is[string], replace(func(e editor, v string) any { return v + pick(e.Rand, []string{"2", "-new"}) })},
	{"value of another field", is[string], replace(func(e editor, _ string) any { return pick(e.Rand, e.where(is[string])).value })},
	{"negative or zero", is[int64], oneOf[int64](-1, -30, 0, 0)},
	{"huge number", is[int64], oneOf[int64](101, 70000, math.MaxInt32, math.MaxInt32+1, math.MaxInt64)},
	{"changed number", is[int64], replace(func(e editor, v int64) any { return pick(e.Rand, []int64{v - 1, v + 1, v * 10}) })},
	{"flipped switch", is[bool], replace(func(_ editor, v bool) any { return !v })},
	{"bad quantity", isQuantity, oneOf("1GB", "512mb", "1,5", "two", "1 Gi", "-1", "5 %", "150%")},
	{"other quantity", isQuantity, oneOf("0", "1m", "0.5", "3", "100Mi", "1024Mi", "64Gi", "2Ti", "0%", "100%")},
	{"other address", isAddress, oneOf("10.0.0.99", "10.8.0.0/33", "10.8.1.1/16", "300.1.1.1", "0.0.0.0/0",
		"2001:db8::1", "2001:db8::/64")},
	{"other API version", func(p place) bool { return p.path == ".apiVersion" }, replace(otherVersion)},
	{"copied from a cluster", func(p place) bool { return p.path == ".metadata" }, addServerField},
}

var badNames = []string{
	"My_App", "has space", "-dash", "dot.", "a.b", "a/b", "a/b/c", "9lives", "1234", "café", "..", "../up", "/root", "*",
}

func anywhere(place) bool  { return true }
func isField(p place) bool { return p.parent != nil }

func is[T any](p place) bool {
	_, ok := p.value.(T)
	return ok
}

func matches(pattern string) func(place) bool {
	re := regexp.MustCompile(pattern)
	return func(p place) bool { return is[string](p) && re.MatchString(p.value.(string)) }
}

var (
	isQuantity = matches(`^\d+(m|k|[MGT]i|%)?$`)
	isAddress  = matches(`^\d+\.\d+\.\d+\.\d+(/\d+)?$`)
)

func isEnum(p place) bool { return is[string](p) && len(alternatives(p.value.(string))) > 0 }

// enums are words that stand in for one another.
var enums = []string{
	"Always IfNotPresent Never OnFailure", "TCP UDP SCTP", "HTTP HTTPS", "RollingUpdate Recreate OnDelete", "Parallel OrderedReady",
	"In NotIn Exists DoesNotExist Gt Equal", "NoSchedule PreferNoSchedule NoExecute", "DoNotSchedule ScheduleAnyway",
	"RuntimeDefault Unconfined Localhost", "ClusterFirst ClusterFirstWithHostNet Default None", "Bidirectional HostToContainer None",
	"Directory DirectoryOrCreate File Socket", "File FallbackToLogsOnError", "OnRootMismatch Always", "Memory HugePages", "linux windows",
	"Retain Delete Recycle", "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod",
	"Filesystem Block", "Immediate WaitForFirstConsumer",
	"Indexed NonIndexed", "Failed TerminatingOrFailed", "FailJob FailIndex Ignore Count", "Allow Forbid Replace", "True False Unknown",
	"ClusterIP NodePort LoadBalancer ExternalName", "Local Cluster", "ClientIP None", "SingleStack PreferDualStack RequireDualStack",
	"IPv4 IPv6", "PreferClose PreferSameZone PreferSameNode", "Prefix Exact ImplementationSpecific", "Ingress Egress",
	"Opaque kubernetes.io/tls kubernetes.io/dockerconfigjson kubernetes.io/basic-auth kubernetes.io/ssh-auth",
	"kubernetes.io/service-account-token Opaque", "Role ClusterRole", "ServiceAccount User Group", "AlwaysAllow IfHealthyBudget",
	"Resource ContainerResource Pods Object External", "Utilization AverageValue Value", "Max Min Disabled", "Pods Percent",
	"privileged baseline restricted", "None NoneOnDryRun Some", "Fail Ignore", "Exact Equivalent", "CREATE UPDATE DELETE CONNECT *",
	"Namespaced Cluster", "object array string integer boolean", "map set atomic", "None Webhook", "Postgres MySQL", "Read Write Admin",
}

func alternatives(word string) []string {
	var others []string
	for _, enum := range enums {
		if words := strings.Fields(enum); slices.Contains(words, word) {
			others = append(others, slices.DeleteFunc(words, func(w string) bool { return w == word })...)
		}
	}
	return others
}

// replace makes a mistake that gives a place a new value.
func replace[T any](next func(editor, T) any) func(editor, place) any {
	return func(e editor, p place) any {
		value := next(e, p.value.(T))
		p.set(value)
		return value
	}
}

func oneOf[T any](values ...T) func(editor, place) any {
	return replace(func(e editor, _ any) any { return pick(e.Rand, values) })
}

func drop(_ editor, p place) any {
	p.drop()
	return nil
}

func rename(p place, key string) any {
	p.drop()
	p.parent[key] = p.value
	return key
}

func misspell(r *rand.Rand, word string) string {
	if word == "" {
		return " "
	}
	i := r.IntN(len(word))
	return pick(r, []string{word[:i] + word[i+1:], word[:i+1] + word[i:], strings.ToUpper(word[:1]) + word[1:], word + "s", word + " "})
}

func addUnknownField(e editor, p place) any {
	key := pick(e.Rand, []string{"enabled", "description", "name", "namespace", "type"})
	p.value.(map[string]any)[key] = "extra"
	return key
}

// additions are real fields that the valid objects leave out, by the end of their parent's path.
var additions = []struct {
	parent *regexp.Regexp
	fields map[string]any
}{
	{regexp.MustCompile(`^\.spec$`), map[string]any{
		"paused": true, "suspend": true, "manualSelector": true, "maxUnavailable": int64(1), "minAvailable": int64(1),
		"clusterIP": "None", "externalTrafficPolicy": "Local", "healthCheckNodePort": int64(30010), "type": "NodePort",
		"volumeName": "disk-7", "selector": map[string]any{"matchLabels": map[string]any{"app": "other"}},
	}},
	{regexp.MustCompile(`(^|template)\.spec$`), map[string]any{
		"hostNetwork": true, "hostPID": true, "hostUsers": false, "activeDeadlineSeconds": int64(60), "dnsPolicy": "None",
		"restartPolicy": "Never", "nodeName": "node-1", "serviceAccount": "default", "schedulerName": "packer",
	}},
	{regexp.MustCompile(`ontainers\[\d+]$`), map[string]any{
		"restartPolicy": "Always", "tty": true, "imagePullPolicy": "IfNotPresent", "terminationMessagePath": "/dev/termination-log",
		"readinessProbe": map[string]any{"tcpSocket": map[string]any{"port": int64(80)}},
	}},
	{regexp.MustCompile(`ports\[\d+]$`), map[string]any{
		"nodePort": int64(30020), "hostPort": int64(80), "protocol": "TCP", "name": "http",
	}},
	{regexp.MustCompile(`securityContext$`), map[string]any{
		"privileged": true, "allowPrivilegeEscalation": false, "procMount": "Unmasked",
	}},
	{regexp.MustCompile(`Probe$`), map[string]any{
		"exec": map[string]any{"command": []any{"true"}}, "terminationGracePeriodSeconds": int64(5),
	}},
	{regexp.MustCompile(`env\[\d+]$`), map[string]any{"value": "fixed"}},
	{regexp.MustCompile(`volumes\[\d+]$`), map[string]any{"emptyDir": map[string]any{}}},
	{regexp.MustCompile(`volumeMounts\[\d+]$`), map[string]any{"subPathExpr": "$(POD_NAME)", "recursiveReadOnly": "Enabled"}},
	{regexp.MustCompile(`rules\[\d+]$`), map[string]any{"nonResourceURLs": []any{"/version"}, "resourceNames": []any{"one"}}},
}

func additionsFor(p place) map[string]any {
	fields := map[string]any{}
	for _, a := range additions {
		if is[map[string]any](p) && a.parent.MatchString(p.path) {
			maps.Copy(fields, a.fields)
		}
	}
	return fields
}

func addKnownField(e editor, p place) any {
	fields := additionsFor(p)
	key := pick(e.Rand, slices.Sorted(maps.Keys(fields)))
	p.value.(map[string]any)[key] = fields[key]
	return key
}

// misplace moves a field as wrong indentation does: up a level, or into a neighbour.
func misplace(e editor, p place) any {
	parent := strings.TrimSuffix(p.path, "."+p.key)
	targets := e.where(func(q place) bool {
		isAbove := strings.HasPrefix(parent, q.path+".")
		isNeighbour := q.path == parent+"."+q.key && q.key != p.key
		return is[map[string]any](q) && (isAbove || isNeighbour)
	})
	target := place{path: ".", value: e.root}
	if len(targets) > 0 {
		target = pick(e.Rand, targets)
	}
	p.drop()
	target.value.(map[string]any)[p.key] = p.value
	return target.path
}

func wrongType(e editor, value any) any {
	switch v := value.(type) {
	case string:
		return pick(e.Rand, []any{int64(8), 1.5, true, []any{v}, map[string]any{"name": v}})
	case map[string]any:
		return pick(e.Rand, []any{[]any{v}, "text", false})
	case []any:
		return pick(e.Rand, []any{v[0], "text", map[string]any{}})
	default:
		return pick(e.Rand, []any{fmt.Sprint(v), "two", 2.5, []any{v}})
	}
}

func emptyLike(value any) any {
	switch value.(type) {
	case string:
		return ""
	case map[string]any:
		return map[string]any{}
	case []any:
		return []any{}
	}
	return nil
}

// duplicateItem copies an item, and sometimes remembers to give the copy another name.
func duplicateItem(e editor, items []any) any {
	item := runtime.DeepCopyJSONValue(pick(e.Rand, items))
	if fields, ok := item.(map[string]any); ok && fields["name"] != nil && e.IntN(2) == 0 {
		fields["name"] = fmt.Sprint(fields["name"], "2")
	}
	return append(items, item)
}

func otherVersion(e editor, apiVersion string) any {
	group := apiVersion[:strings.LastIndex(apiVersion, "/")+1]
	return pick(e.Rand, []string{group + "v1", group + "v2", group + "v1beta1", group + "v1alpha1", "v1", "apps/v1", "extensions/v1beta1"})
}

// addServerField adds what stays behind when `kubectl get -o yaml` is pasted into a file.
func addServerField(e editor, _ place) any {
	const uid, moment = "6f1c1d0e-8a0b-4c57-9d55-0d6f3c1b2a90", "2024-05-01T10:00:00Z"
	fields := map[string]any{
		"metadata.resourceVersion":   "7",
		"metadata.uid":               uid,
		"metadata.generation":        int64(4),
		"metadata.creationTimestamp": moment,
		"metadata.deletionTimestamp": moment,
		"metadata.generateName":      "copy-",
		"metadata.selfLink":          "/api/v1/copy",
		"metadata.namespace":         "default",
		"metadata.finalizers":        []any{pick(e.Rand, []string{"example.com/cleanup", "cleanup"})},
		"metadata.managedFields":     []any{map[string]any{"manager": "kubectl", "operation": "Update"}},
		"metadata.ownerReferences": []any{
			map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": pick(e.Rand, []string{uid, ""})},
		},
		"status": pick(e.Rand, []any{map[string]any{}, map[string]any{"phase": "Active"}, map[string]any{"replicas": int64(2)}}),
	}
	path := pick(e.Rand, slices.Sorted(maps.Keys(fields)))
	if err := unstructured.SetNestedField(e.root, fields[path], strings.Split(path, ".")...); err != nil {
		panic(err)
	}
	return path
}
