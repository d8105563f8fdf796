package ledger

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestAddressesOfOneRepository(t *testing.T) {
	here := address(v1alpha1.GitRemote{URL: "https://git.example.com/org/fleet.git"})
	for url, same := range map[string]bool{
		"ssh://git@git.example.com/org/fleet":       true,
		"ssh://git.example.com:2222/org/fleet.git/": true,
		"https://git.example.com:443/org/fleet":     true,
		"ssh://git@git.example.com/org/other.git":   false,
		"https://git.example.com:8443/org/fleet":    false,
	} {
		if there := address(v1alpha1.GitRemote{URL: url}); (here == there) != same {
			t.Errorf("%s is at %v", url, there)
		}
	}
}

func TestOverlapAcrossPorts(t *testing.T) {
	here := v1alpha1.GitRemote{URL: "https://git.example.com:3000/fleet.git", Directory: "wet"}
	for there, want := range map[v1alpha1.GitRemote]bool{
		{URL: "ssh://git@git.example.com:2222/fleet"}:                      true,
		{URL: "ssh://git@git.example.com:2222/fleet", Directory: "wet/a"}:  true,
		{URL: "ssh://git@git.example.com:2222/fleet", Directory: "wetter"}: false,
		{URL: "ssh://git@git.example.com:2222/fleet", Branch: "other"}:     false,
		{URL: "ssh://git@git.example.com:2222/other"}:                      false,
		{URL: "https://git.example.com:3000/fleet/", Directory: "/wet/"}:   true,
		{URL: "https://git.example.com:3001/fleet.git", Directory: "wet"}:  false,
	} {
		if Overlap(here, there) != want || Overlap(there, here) != want || want && Home(here) != Home(there) {
			t.Errorf("%+v: want %t", there, want)
		}
	}
}
