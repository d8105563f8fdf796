package sops_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

func TestExposedPasswordIsNamed(t *testing.T) {
	got := sops.Exposed(tree.Files{
		"db.yaml":   []byte(strings.Replace(secret("db", "hunter2"), "admin", "postgres", 1)),
		"url.yaml":  []byte(strings.Replace(configMap, "a: b", "url: 'postgres://postgres:hunter2@db'", 1)),
		"user.yaml": []byte(strings.Replace(configMap, "a: b", "user: postgres", 1)),
	}, nil)
	const message = `db.yaml: the value of the Secret's key "password" also stands in plain text in a ConfigMap of url.yaml`
	if diff := cmp.Diff([]sops.Exposure{{Text: "hunter2", Message: message}}, got); diff != "" {
		t.Error(diff)
	}
}

// verdict says what becomes of a Secret with one key, beside a ConfigMap that has a text.
func verdict(key, value, readable string) string {
	found := sops.Exposed(tree.Files{
		"a.yaml": fmt.Appendf(nil, "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {%s: %q}\n", key, value),
		"b.yaml": fmt.Appendf(nil, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: %q}\n", readable),
	}, nil)
	switch {
	case slices.ContainsFunc(found, func(e sops.Exposure) bool { return !e.Harmless }):
		return "leak"
	case len(found) > 0:
		return "warning"
	}
	return "fine"
}

func TestOnlyPasswordsLeak(t *testing.T) {
	for want, entries := range map[string][]string{
		"leak": {
			"password=hunter-one", `password=a"b\c'd`, "auth=hunter-one", "DATABASE_URL=postgres://app:hunter-one@db",
			"DATABASE_URL=postgres://app:postgres@db", "value=Rq3fDlevsL", "value=GzALzayivg", "value=Summer2024", "value=hunter-2!",
			"license=3f2b8c1e-77aa-4c0d-9e51-0b6a1c2d3e4f", "header=Bearer 9f86d081884c7d65", "dsn=host=db password=hunter-one",
			"DATA_SOURCE_NAME=app:postgres@tcp(db:3306)/app", "KEYCLOAK_PASSWORD=master", "KEYCLOAK_ADMIN=Rq3fDlevsL", "keystore=changeit",
			"TOKEN_TYPE=Rq3fDlevsL", "secretKey=Rq3fDlevsL.key", "password=48151623",
			"url=https://hooks.example.com/services/T01/B02/x7Kq9ZpL2mWv8RtY4bNc",
			"id_rsa=-----BEGIN RSA PRIVATE KEY-----\nMIIJKQIBAAKCAgEAvI\n-----END RSA PRIVATE KEY-----",
		},
		"warning": {"CREDENTIAL_USERNAME=registry-user", "KEYCLOAK_HOST=keycloak", "AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE"},
		"fine": {
			"DATABASE_URL=postgres://db:5432/app", "user=x7Kq9ZpL2m", "port=5432", "host=db.c9akciq32.rds.example.com",
			"database=app7f3a9c1", "ENV=production",
			"primary=db.c9akciq32.rds.example.com:5432", "POSTGRES_DB=postgres16", "policy=IfNotPresent", "type=ClusterIP",
			"TZ=Europe/Berlin", "auth-method=scram-sha-256", "limit=1048576", "cluster-id=lphcnqVz6B5BkTuIeieggO", "cron=*/5 * * * *",
			"config=user: app\npassword: ${PASSWORD}\ntoken: disabled", "keystore.crt=-----BEGIN CERTIFICATE-----\nMIIDJzCCAg",
			"KEYCLOAK_REALM=master", "KEYCLOAK_THEME=classic", "TOKEN_TTL=604800", "PASSWORD_ENCRYPTION=scram-sha-256",
			"passwordKey=tls.crt",
			"TOKEN_FILE=/etc/secrets/token", "image=nginx:1.27-alpine@sha256:9f86", "nginx.conf=proxy_pass http://web:8080;",
			"issuer=https://login.example.com/3f2b8c1e-77aa-4c0d-9e51-0b6a1c2d3e4f/v2.0",
		},
	} {
		for _, entry := range entries {
			key, value, _ := strings.Cut(entry, "=")
			if got := verdict(key, value, value); got != want {
				t.Errorf("%q: got %s, want %s", entry, got, want)
			}
		}
	}
}

func TestPasswordLeaksInAnyUsualForm(t *testing.T) {
	const password = "hunter@2 one"
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	sum := sha256.Sum256([]byte(password))
	for _, readable := range []string{
		"hunter%402+one", encode(password), encode("a:" + password + "\n"), encode("app:" + password + "@db"),
		fmt.Sprintf("user default on #%x", sum), fmt.Sprintf("job-%X", sum[:4]), encode(string(sum[:])), encode(fmt.Sprintf("%x", sum)),
		fmt.Sprintf("%x", sha256.Sum256([]byte(encode(password)))),
	} {
		if got := verdict("password", password, readable); got != "leak" {
			t.Errorf("%s is %s", readable, got)
		}
	}
	for _, value := range []string{"[client]\npassword = hunter-one\n", `{"password":"hunter-one"}`, "redis://:hunter-one@cache"} {
		if got := verdict("config", value, "--login=hunter-one"); got != "leak" {
			t.Errorf("the password of %q is %s", value, got)
		}
	}
	if got := verdict("anything", "word", fmt.Sprintf("%x", sha256.Sum256([]byte("word")))); got != "leak" {
		t.Errorf("the digest of a plain word is %s", got)
	}
}

func TestPlainWordLeaksOnlyWhereAValueCanStand(t *testing.T) {
	for readable, want := range map[string]string{
		". /opt/bitnami/scripts/libos.sh": "fine", `DIR="/bitnami/data" X=/opt/bitnami/bin`: "fine", "host=db bitnami='$(PASS)'": "fine",
		"bitnami": "leak", "--password=bitnami": "leak", "/opt/bitnami/bin/psql -W bitnami": "leak",
		"postgres://app:bitnami@db/app/":         "leak",
		"https://hooks.example.com/bitnami/send": "leak", "a=b password=bitnami c=d": "leak", "password=bitnami;a=b": "leak",
	} {
		if got := verdict("password", "bitnami", readable); got != want {
			t.Errorf("%s is %s", readable, got)
		}
	}
	if got := verdict("password", "Rq3fDlevsL", "/run/Rq3fDlevsL/socket"); got != "leak" {
		t.Errorf("a drawn password in a path is %s", got)
	}
}

func TestOldFolderIsSaltedButForItsJobs(t *testing.T) {
	keys := encrypter(t, sopscli.NewKey(t)).Keys
	const sum, inJob, commit = "9f86d081884c7d65", "60303ae22b998861", "fd61a03af4f77d87"
	pods := func(kind, annotations string) []byte {
		return fmt.Appendf(nil, "apiVersion: %s\nmetadata: {name: a}\nspec:\n  template:\n    metadata:\n      annotations: {%s}\n"+
			"    spec: {digest: %s, secretName: db-7t8f9g2b4c}\n", kind, annotations, sum)
	}
	const deployment = "apps/v1\nkind: Deployment"
	render := tree.Files{
		"app.yaml": pods(deployment, "checksum/db: "+sum+", commit: "+commit),
		"job.yaml": []byte("{apiVersion: batch/v1, kind: Job, metadata: {name: a, annotations: {checksum/db: " + inJob + "}}}"),
	}
	if diff := cmp.Diff(render, keys.SaltOld(render, render, true)); diff != "" {
		t.Errorf("a folder without a Secret has changed: %s", diff)
	}
	render["secret_db.yaml"] = []byte(secret("db-7t8f9g2b4c", "one"))
	want := keys.Salt().Digester().SaltNames(render)
	if diff := cmp.Diff(want, keys.SaltOld(render, render, false)); diff != "" {
		t.Error(diff)
	}
	want["app.yaml"] = []byte(strings.Replace(string(want["app.yaml"]), sum, `"`+keys.ChartSalt().Checksum(sum)+`"`, 1))
	if diff := cmp.Diff(want, keys.SaltOld(render, render, true)); diff != "" {
		t.Error(diff)
	}
}

func TestEscapedPasswordLeaks(t *testing.T) {
	for readable, password := range map[string]string{
		`{"password":"Summer\u00262024x"}`:        "Summer&2024x",
		`"{\"password\":\"Summer\\u00262024x\"}"`: "Summer&2024x",
		`password: '@it''s-Secr3t'`:               "@it's-Secr3t",
		`pw = "Tr0ub\"4d\\or9"`:                   `Tr0ub"4d\or9`,
		`db://app:hunter%20one@db`:                "hunter one",
		base64.StdEncoding.EncodeToString([]byte(`{"password":"Summer\u00262024x"}`)): "Summer&2024x",
	} {
		if got := verdict("password", password, readable); got != "leak" {
			t.Errorf("%s is %s", readable, got)
		}
	}
}

func TestPasswordWithinAValueLeaksAlone(t *testing.T) {
	const password = "Tr0ub&dor-x9"
	login := base64.StdEncoding.EncodeToString([]byte("app:" + password))
	for key, value := range map[string]string{
		"DATA_SOURCE_NAME":  "app:" + password + "@tcp(db:3306)/app",
		"DATABASE_URL":      "app:" + password + "@/app",
		"REDIS_URL":         "redis://:Tr0ub%26dor-x9@cache",
		".dockerconfigjson": `{"auths":{"r.example.com":{"auth":"` + login + `"}}}`,
		"header":            "Basic " + login,
		"redis.conf":        "port 6379\nrequirepass " + password + "\nsave 60 1",
		"replica.conf":      `masterauth "` + password + `"`,
		".netrc":            "machine example.com login app password " + password,
		"config.json":       `{"password":"Tr0ub\u0026dor-x9"}`,
		"DB_PASSWORD":       `"` + password + `"`,
		"DB_PASS":           "'" + password + "'",
	} {
		if got := verdict(key, value, password); got != "leak" {
			t.Errorf("the password of %s is %s", key, got)
		}
	}
}

func TestPasswordLeaksOutsideValues(t *testing.T) {
	db := secret("db", "hunter2")
	for _, c := range []struct{ name, text, want string }{
		{"a.yaml", "# psql postgres://app:hunter2@db\n" + configMap, "in a comment of a.yaml"},
		{"a.yaml", strings.Replace(configMap, "ConfigMap", "ConfigMap # hunter2", 1), "in a comment of a.yaml"},
		{"a.yaml", configMap + "---\n  #   value: hunter2\n", "in a comment of a.yaml"},
		{"a.yaml", "# hunter2\n", "in a.yaml"},
		{"notes.txt", "hunter2", "in notes.txt"},
		{"db.yaml", "# hunter2\n" + db, ""},
	} {
		files := tree.Files{"db.yaml": []byte(db)}
		files[c.name] = []byte(c.text)
		if got := sops.Exposed(files, nil); len(got) != min(len(c.want), 1) || c.want != "" && !strings.HasSuffix(got[0].Message, c.want) {
			t.Errorf("%q: got %v, want %q", c.text, got, c.want)
		}
	}
}

func TestExposureQuotesNoInvalidKey(t *testing.T) {
	got := sops.Exposed(tree.Files{
		"a.yaml": []byte(`{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {"password: hunter1": hunter2}}`),
		"b.txt":  []byte("hunter2"),
	}, nil)
	if len(got) != 1 || strings.Contains(got[0].Message, "hunter") {
		t.Error(got)
	}
}
