package testbed

import (
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

// BareServer starts an API server with nothing installed, and stops it when the test ends.
// It emulates a version such as "1.34", unless that is "". Each flag, given as "name=value",
// replaces the test bed's own.
func BareServer(t *testing.T, emulated string, flags ...string) *rest.Config {
	t.Helper()
	need.Server(t)
	env, err := newEnvironment()
	if err != nil {
		t.Fatal(err)
	}
	if emulated != "" {
		env.ControlPlane.APIServer.Configure().Set("emulated-version", emulated)
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		env.ControlPlane.APIServer.Configure().Set(name, value)
	}
	t.Cleanup(func() {
		if err := (&Cluster{env: env}).Stop(); err != nil {
			t.Error(err)
		}
	})
	config, err := env.Start()
	if err != nil {
		t.Fatal(err)
	}
	return config
}
