package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyThePageWithItsTokenIsAnswered(t *testing.T) {
	cluster := &synthetic{sites: 1}
	server, _, _ := serve(t, cluster)
	other, _, _ := serve(t, cluster)
	own, token := server.listener.Addr().String(), "Bearer "+server.token
	good := fmt.Sprintf(`{"subject":{"kind":"PackageVariantSet","name":"upf"},"digest":%q,"decision":"Approve"}`, plan)
	const decide = "POST /api/decisions"
	for name, c := range map[string]struct {
		request, host, origin, token, body string
		want                               int
	}{
		"the page itself": {request: "GET /", want: 200},
		"a decision":      {request: decide, origin: "http://" + own, token: token, body: good, want: 200},
		"a tunnel": {request: "GET /api/sets/upf/review", host: "localhost:9", origin: "http://localhost:9", token: token,
			want: 200},
		"frames without a token":   {request: "GET /api/frames", want: 401},
		"a review without a token": {request: "GET /api/sets/upf/review", want: 401},
		"a site without a token":   {request: "GET /api/sites/a?token=" + server.token, want: 401},
		"another run's token":      {request: decide, token: "Bearer " + other.token, body: good, want: 401},
		"another port's page": {request: decide, origin: "http://" + other.listener.Addr().String(), token: token, body: good,
			want: 403},
		"a sandboxed page": {request: decide, origin: "null", token: token, body: good, want: 403},
		"a foreign name":   {request: "GET /api/sets/upf/review", host: "127.0.0.1.test", token: token, want: 403},
		"no Approval":      {request: "POST /api/outcomes", token: token, body: "[]", want: 400},
		"no digest":        {request: decide, token: token, body: strings.Replace(good, plan, "", 1), want: 400},
		"no decision":      {request: decide, token: token, body: strings.Replace(good, "Approve", "", 1), want: 400},
		"another kind":     {request: decide, token: token, body: strings.Replace(good, "PackageVariantSet", "Pod", 1), want: 400},
		"an emergency":     {request: decide, token: token, body: `{"emergency":true,` + good[1:], want: 400},
		"a long body":      {request: decide, token: token, body: strings.Repeat(" ", maxRequest) + good, want: 400},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		r, err := http.NewRequestWithContext(t.Context(), method, "http://"+own+path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		r.Host, r.Header = cmp.Or(c.host, own), http.Header{"Origin": {c.origin}, "Authorization": {c.token}}
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		h := response.Header
		if response.StatusCode != c.want || !strings.Contains(h.Get("Content-Security-Policy"), "frame-ancestors 'none'") ||
			h.Get("Set-Cookie")+h.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%s: got %s with %v, want %d", name, response.Status, h, c.want)
		}
	}
	if got := cluster.decided(); len(got) != 1 {
		t.Errorf("decided %+v, want only the good one", got)
	}
}
