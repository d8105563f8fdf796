package helm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"
	_ "time/tzdata" // dateInZone must not depend on the host having zones.

	"github.com/Masterminds/sprig/v3"
)

// probe is a fake clock with fake random functions. If a chart gives the same output
// with every probe, it depends on neither, even if a template computes a random
// default and then does not use it.
type probe struct {
	now           time.Time
	letter, digit string
	pick          func(n int) int // one of [0, n)
}

// The clocks differ in every field, and stand on both sides of any likely deadline.
var probes = []*probe{
	{time.Date(1981, 2, 3, 4, 5, 6, 123456789, time.UTC), "a", "0", func(int) int { return 0 }},
	{time.Date(2238, 11, 28, 21, 48, 59, 987654321, time.UTC), "Z", "9", func(n int) int { return n - 1 }},
	{time.Date(2030, 7, 14, 12, 30, 31, 555555555, time.UTC), "m", "4", func(n int) int { return 1 % n }},
}

// runWithProbes returns the pass to publish. If that is random or depends on the clock, it
// also returns other passes, in which those fields differ.
func (j *job) runWithProbes(ctx context.Context) (_ *pass, others []*pass, _ error) {
	first := j.run(ctx, probes[0])
	if len(first.randomCalls) == 0 || j.release.Probe {
		return first, nil, first.err
	}
	// Where Secrets are encrypted, a drawn password can go to Git.
	allowed := j.release.AllowRandom || len(j.release.Salt) > 0
	for _, in := range probes[1:] {
		second := j.run(ctx, in)
		switch where := difference(first, second); {
		case allowed && (where != "" || first.err != nil):
			return j.draw(ctx, first, second)
		case where != "":
			return nil, nil, fmt.Errorf("%s: the output is random or depends on the clock (the chart calls %s); "+
				"give the chart fixed values, let the Repository encrypt Secrets, or set helm.allowRandom: true",
				where, summarize(slices.Sorted(maps.Keys(first.randomCalls)), ", "))
		}
	}
	return first, nil, first.err
}

// draw runs the templates with real random values. It returns the probes to compare that with.
func (j *job) draw(ctx context.Context, probed ...*pass) (_ *pass, others []*pass, _ error) {
	p := j.run(ctx, nil)
	others = slices.DeleteFunc(probed, func(other *pass) bool { return other.err != nil })
	if len(others) == 0 && p.err == nil {
		// The chart refuses the probes' values, as one that checks a password's strength does.
		others = append(others, j.run(ctx, nil))
	}
	return p, others, p.err
}

// difference names the templates in which two passes disagree.
func difference(a, b *pass) string {
	switch {
	case a.err != nil && b.err != nil:
		return ""
	case a.err != nil:
		return a.err.Error()
	case b.err != nil:
		return b.err.Error()
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(a.texts)) {
		if a.texts[name] != b.texts[name] {
			names = append(names, name)
		}
	}
	return summarize(names, ", ")
}

var sprigFuncs = sprig.TxtFuncMap()

// alwaysRandom lists the functions that need no fake, since their real result differs at every call.
var alwaysRandom = []string{
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
	"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey", "randBytes",
}

// repeatableFuncs stand in for alwaysRandom where two renders are compared. Each result follows from
// the arguments, so that a certificate for other names is another.
var repeatableFuncs = template.FuncMap{
	"bcrypt": fakeText, "htpasswd": fakeText, "encryptAES": fakeText, "genPrivateKey": fakeText, "randBytes": fakeText,
	"genCA": fakeCertificate, "genCAWithKey": fakeCertificate, "buildCustomCert": fakeCertificate,
	"genSelfSignedCert": fakeCertificate, "genSelfSignedCertWithKey": fakeCertificate,
	"genSignedCert": fakeCertificate, "genSignedCertWithKey": fakeCertificate,
}

// fakeText is valid base64 as well, and no number.
func fakeText(args ...any) string {
	return fmt.Sprintf("fake%x", sha256.Sum256(fmt.Appendf(nil, "%#v", args)))
}

type certificate struct{ Cert, Key string }

func fakeCertificate(args ...any) certificate {
	return certificate{fakeText("cert", args), fakeText("key", args)}
}

// funcs replaces the functions that would tell a template of its surroundings.
func (p *pass) funcs(in *probe) template.FuncMap {
	funcs := template.FuncMap{"lookup": p.lookup, "keys": sortedKeys, "values": sortedValues}
	if len(p.job.release.Salt) > 0 {
		p.noteDigests(funcs)
	}
	if in == nil {
		addClock(funcs, func() time.Time { return time.Now().UTC() })
		return funcs
	}
	addClock(funcs, func() time.Time {
		p.randomCalls["now"] = true
		return in.now
	})
	randomFuncs := in.randomFuncs()
	for _, name := range alwaysRandom {
		randomFuncs[name] = sprigFuncs[name]
	}
	if p.job.release.Probe {
		maps.Copy(randomFuncs, repeatableFuncs)
	}
	for name, fn := range randomFuncs {
		call := reflect.ValueOf(fn)
		funcs[name] = reflect.MakeFunc(call.Type(), func(args []reflect.Value) []reflect.Value {
			p.randomCalls[name] = true
			if call.Type().IsVariadic() {
				return call.CallSlice(args)
			}
			return call.Call(args)
		}).Interface()
	}
	return funcs
}

func (in *probe) randomFuncs() template.FuncMap {
	repeat := func(s string) func(int) string {
		return func(n int) string { return strings.Repeat(s, min(max(n, 0), maxSize+1)) }
	}
	return template.FuncMap{
		"randAlpha":    repeat(in.letter),
		"randAlphaNum": repeat(in.letter),
		"randAscii":    repeat(in.letter),
		"randNumeric":  repeat(in.digit),
		"randInt": func(low, high int) (int, error) {
			if high <= low {
				return 0, fmt.Errorf("no number is at least %d and less than %d", low, high)
			}
			return low + in.pick(high-low), nil
		},
		"shuffle": func(s string) string {
			runes := []rune(s)
			at := in.pick(max(len(runes), 1))
			return string(runes[at:]) + string(runes[:at])
		},
		"uuidv4": func() string { return strings.ReplaceAll("xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx", "x", in.digit) },
	}
}

// addClock gives Sprig's date functions another clock, and UTC as the local zone.
func addClock(funcs template.FuncMap, now func() time.Time) {
	// Sprig takes anything that is not a date for the present.
	asTime := func(date any) time.Time {
		switch date := date.(type) {
		case time.Time:
			return date
		case *time.Time:
			return *date
		case int, int32, int64:
			return time.Unix(reflect.ValueOf(date).Int(), 0)
		}
		return now()
	}
	inZone := func(layout string, date any, zone string) string {
		location, err := time.LoadLocation(zone)
		if err != nil || zone == "Local" {
			location = time.UTC
		}
		return asTime(date).In(location).Format(layout)
	}
	round := sprigFuncs["durationRound"].(func(any) string)
	maps.Copy(funcs, template.FuncMap{
		"now":            now,
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"date":           func(layout string, date any) string { return inZone(layout, date, "UTC") },
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"ago":            func(date any) string { return now().Sub(asTime(date)).Round(time.Second).String() },
		"mustToDate":     func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) },
		"toDate": func(layout, text string) time.Time {
			date, _ := time.ParseInLocation(layout, text, time.UTC)
			return date
		},
		"durationRound": func(duration any) string {
			if since, ok := duration.(time.Time); ok {
				duration = int64(now().Sub(since))
			}
			return round(duration)
		},
	})
}

// sortedKeys replaces Sprig's keys, whose order is random.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
