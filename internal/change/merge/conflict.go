package merge

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	// absent stands for a missing value. No real value has this text, since strings are quoted.
	absent = "(absent)"
	// maxShown is the API's limit on each part of a conflict.
	maxShown = 512
	idBytes  = 6
	// secretRounds of PBKDF2 make it slow to guess a Secret's values from a conflict's id.
	secretRounds = 20_000
)

// place is where in a folder a merge stands.
type place struct {
	object, field string
	// kind and route are object and field without what differs from site to site:
	// names, and positions in a list or text.
	kind, route string
	secret      bool
	schema      schema
}

func filePlace(name string) place { return place{object: name, kind: name} }

func (p place) child(key string) place {
	next := p
	next.schema = p.schema.field(key)
	next.secret = p.secret && !describesSecret(p.route, key)
	step := "." + key
	if word := compare.Quoted(key); word != key {
		step = "[" + word + "]"
	}
	next.route += step
	// Below a Secret's keys, a mistake in quoting turns a value into more keys.
	if !next.secret || !strings.ContainsAny(strings.TrimPrefix(p.route, "."), ".[") {
		next.field = strings.TrimPrefix(p.field+step, ".")
	}
	return next
}

// describesSecret reports whether a field of a Secret is one that cannot hold its values.
func describesSecret(route, key string) bool {
	switch route {
	case "":
		return key == "apiVersion" || key == "type" || key == "immutable"
	case ".metadata":
		return key != "annotations"
	}
	return route == ".metadata.annotations" && !compare.CopiesObject(key)
}

// item enters a list, by a selector such as name=upf if there is one.
func (p place) item(selector string, index int) place {
	p.schema = p.schema.item()
	p.route += "[" + selector + "]"
	if selector == "" || p.secret {
		selector = strconv.Itoa(index)
	}
	p.field += "[" + selector + "]"
	return p
}

// about narrows a place to something that is no value, such as its comment.
func (p place) about(what string) place {
	p.route += " " + what
	return p.noting(what)
}

// noting adds a note to the field that people are shown. The conflict's id stays the same.
func (p place) noting(what string) place {
	p.field = strings.TrimSpace(p.field + " (" + what + ")")
	return p
}

// choose returns the side that changed a value. If both did, it reports a conflict.
func (m *merger) choose(at place, values trio[string]) side {
	if s, ok := changed(values); ok {
		return s
	}
	return m.conflict(at, values, values)
}

// conflict returns the side that a resolution names. Without one, it records the
// conflict and returns local, so that the merge goes on and finds the other conflicts.
func (m *merger) conflict(at place, values, shown trio[string]) side {
	ref := v1alpha1.ConflictReference{ID: at.id(values), Object: text.Line(at.object, maxShown), From: m.from}
	switch m.take[ref] {
	case v1alpha1.TakeUpstream:
		return inUpstream
	case v1alpha1.TakeLocal:
		return inLocal
	}
	skip := sharedStart(shown)
	shown = each(shown, func(value string) string {
		switch {
		case value == absent:
		case at.secret:
			return compare.Masked
		case skip > 0:
			value = "..." + value[skip:]
		}
		return text.Line(value, maxShown)
	})
	m.conflicts = append(m.conflicts, v1alpha1.Conflict{
		ConflictReference: ref, Field: text.Line(at.field, maxShown),
		Base: shown[inBase], Upstream: shown[inUpstream], Local: shown[inLocal],
	})
	return inLocal
}

// id covers a Secret's values too, or a resolution would outlive them and undo
// a later edit.
func (p place) id(values trio[string]) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.kind, p.route, values))
	if p.secret {
		// Only a length out of range or a short salt can fail.
		slow, _ := pbkdf2.Key(sha256.New, string(sum[:]), []byte("sluice merge conflict"), secretRounds, sha256.Size)
		copy(sum[:], slow)
	}
	return hex.EncodeToString(sum[:idBytes])
}

// sharedStart returns how much to cut from the start of long values, so that
// their first difference is in sight.
func sharedStart(values trio[string]) int {
	const context = 60
	first := ""
	shared := 0
	longest := 0
	for _, value := range values {
		if value == absent {
			continue
		}
		if first == "" {
			first = value
			shared = len(value)
		}
		n := 0
		for n < min(shared, len(value)) && value[n] == first[n] {
			n++
		}
		shared = n
		longest = max(longest, len(value))
	}
	if longest <= maxShown || shared <= context {
		return 0
	}
	skip := shared - context
	for skip > 0 && !utf8.RuneStart(first[skip]) {
		skip--
	}
	return skip
}
