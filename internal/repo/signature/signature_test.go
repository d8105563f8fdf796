package signature

import (
	"maps"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

func TestSignatureCoversItsPayloadAndKey(t *testing.T) {
	for kind, generate := range keys.Kinds {
		t.Run(kind, func(t *testing.T) {
			ours, theirs := generate(t), generate(t)
			sign, err := NewSigner(ours.Private)
			if err != nil {
				t.Fatal(err)
			}
			signed, err := sign([]byte("tree 1"))
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range []struct {
				public                   map[string][]byte
				payload, signature, want string
			}{
				{ours.Public, "tree 1", signed, ""},
				{ours.Public, "tree 2", signed, "bad signature"},
				{ours.Public, "tree 1", signed[:60], "bad signature"},
				{ours.Public, "tree 1", "", "not signed"},
				{theirs.Public, "tree 1", signed, "not trusted"},
			} {
				trusted, err := NewKeys(c.public)
				if err != nil {
					t.Fatal(err)
				}
				signer, err := trusted.Verify(c.payload, c.signature)
				if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
				if others, _ := NewKeys(theirs.Public); trusted.Trusts(signer) != (err == nil) || others.Trusts(signer) {
					t.Errorf("the wrong keys trust the signer %q", signer)
				}
			}

			wrong := maps.Clone(ours.Private)
			wrong["password"], wrong["passphrase"] = []byte("guess"), []byte("guess")
			for name, secret := range map[string]map[string][]byte{"a wrong passphrase": wrong, "a public key": ours.Public} {
				if _, err := NewSigner(secret); err == nil {
					t.Errorf("%s gave a signer", name)
				}
			}
		})
	}
}

func TestPassphraseMayEndItsLine(t *testing.T) {
	for kind, generate := range keys.Kinds {
		t.Run(kind, func(t *testing.T) {
			secret := generate(t).Private
			for _, key := range []string{"password", "passphrase"} {
				secret[key] = append(secret[key], '\n')
			}
			if _, err := NewSigner(secret); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestUnusablePublicKeysAreRefused(t *testing.T) {
	for want, secret := range map[string]map[string][]byte{
		"no public key":   {"empty.sshpub": []byte("# nobody\n")},
		"ends in .sshpub": {"id.pub": []byte("ssh-ed25519 AAAA")},
		"id.sshpub":       {"id.sshpub": []byte("words")},
	} {
		if _, err := NewKeys(secret); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
