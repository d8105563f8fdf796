package ui

import (
	"crypto/subtle"
	"net/http"
	"net/url"
)

// policy lets the page load only its own files, and turn no string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ownOrigin keeps other web pages out. It checks Host against DNS rebinding, and
// allows any port there so that an SSH tunnel works.
func ownOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy":      policy,
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
			"X-Frame-Options":              "DENY",
			"X-Content-Type-Options":       "nosniff",
			"Referrer-Policy":              "same-origin",
			"Cache-Control":                "no-store",
		} {
			w.Header().Set(name, value)
		}
		host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		if host != "127.0.0.1" && host != "localhost" || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "only the page at the address that `sluice ui` printed may ask", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// bearer keeps other local users out. The token is not in a cookie, because a browser
// would also send that to their servers on other ports.
func bearer(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "open the whole address that `sluice ui` printed: each run has a new token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
