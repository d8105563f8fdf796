package git

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"maps"
	"net"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
	"github.com/sluice-gitops/sluice/internal/testbed/proxy"
)

func newSigner() ssh.Signer {
	_, key, _ := ed25519.GenerateKey(rand.Reader)
	return must(ssh.NewSignerFromKey(key))
}

func knownHost(hosts string, key ssh.Signer) string {
	return hosts + " " + string(ssh.MarshalAuthorizedKey(key.PublicKey()))
}

// serveSSH returns a server's HOST:PORT, and a Secret that knows its first key.
func serveSSH(t *testing.T, repo *gitserver.Repo, hostKeys ...ssh.Signer) (string, map[string][]byte) {
	t.Helper()
	pair := keys.SSH(t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if c.User() != "git" || !bytes.HasPrefix(pair.Public["person.sshpub"], bytes.TrimSpace(ssh.MarshalAuthorizedKey(key))) {
			return nil, errors.New("a stranger")
		}
		return &ssh.Permissions{}, nil
	}}
	for _, key := range hostKeys {
		config.AddHostKey(key)
	}
	host := must(repo.ServeSSH(t.Context(), config))
	pair.Private["known_hosts"] = []byte(knownHost(knownhosts.Normalize(host), hostKeys[0]))
	return host, pair.Private
}

func TestSecretsOverSSH(t *testing.T) {
	repo, _ := serve(t)
	edwards, stranger, authority := newSigner(), newSigner(), newSigner()
	curve := must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	modern := must(ssh.NewSignerWithAlgorithms(must(ssh.NewSignerFromKey(must(rsa.GenerateKey(rand.Reader, 2048)))).(ssh.AlgorithmSigner),
		[]string{ssh.KeyAlgoRSASHA256}))
	cert := &ssh.Certificate{Key: edwards.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"},
		ValidBefore: ssh.CertTimeInfinity}
	expect(t, "sign", cert.SignCert(rand.Reader, authority), "")
	host, right := serveSSH(t, repo, edwards, curve, modern, must(ssh.NewCertSigner(cert, edwards)))
	name, address := knownhosts.Normalize(host), "ssh://"+host+"/repo.git"

	for what, c := range map[string]struct{ key, value, words string }{
		"ECDSA":             {"known_hosts", knownHost(name, curve), ""},
		"RSA":               {"known_hosts", knownHost(name, modern), ""},
		"hashed":            {"known_hosts", knownHost(knownhosts.HashHostname(name), edwards), ""},
		"among others":      {"known_hosts", "# Keys\r\nbroken\r\n" + knownHost(name, stranger) + knownHost("other,"+name, edwards), ""},
		"wildcard":          {"known_hosts", knownHost("[127.0.0.?]:*", edwards), ""},
		"any host":          {"known_hosts", knownHost("*", edwards), ""},
		"revoked authority": {"known_hosts", knownHost("@cert-authority *", authority) + knownHost("@revoked *", authority), "revoked"},
		"authority":         {"known_hosts", knownHost("@cert-authority "+name, authority), ""},
		"another authority": {"known_hosts", knownHost("@cert-authority "+name, stranger), "known_hosts refuses"},
		"excepted":          {"known_hosts", knownHost("*,!"+name, edwards), "has no key for " + name},
		"without the port":  {"known_hosts", knownHost("127.0.0.1", edwards), "has no key for " + name},
		"changed":           {"known_hosts", knownHost(name, stranger), ssh.FingerprintSHA256(edwards.PublicKey())},
		"revoked":           {"known_hosts", knownHost(name, edwards) + knownHost("@revoked *", edwards), "revoked"},
		"unreadable":        {"known_hosts", name + " ssh-ed25519 AAAA", "line 1 cannot be read"},
		"no known hosts":    {"known_hosts", "", "needs a Secret with the keys identity and known_hosts"},
		"no identity":       {"identity", "", "needs a Secret with the keys identity and known_hosts"},
		"a public identity": {"identity", knownHost("", stranger), "identity: "},
		"wrong passphrase":  {"password", "wrong", "password does not open it"},
		"another user":      {"username", "other", access.ErrDenied.Error()},
	} {
		changed := maps.Clone(right)
		changed[c.key] = []byte(c.value)
		expect(t, what, use(t, address, Options{Secret: changed}), c.words)
	}

	for _, scheme := range []string{"http", "https", "socks5"} {
		p := proxy.Start(t, scheme, host)
		o := Options{Secret: maps.Clone(right), Proxy: p.Secret}
		o.Secret["ca.crt"] = p.CA
		if expect(t, scheme, use(t, address, o), ""); p.Tunnels.Load() == 0 {
			t.Errorf("%s: the proxy was passed by", scheme)
		}
		o.Proxy["password"] = []byte("wrong")
		expect(t, scheme, use(t, address, o), "uthentication")
	}
}

func TestRefusalOverSSHIsHeard(t *testing.T) {
	repo, _ := serve(t)
	host, login := serveSSH(t, repo, newSigner())
	must(repo.Git("config", "receive.maxInputSize", "1000"))
	// The server stops reading long before the end of this.
	noise := make([]byte, 8<<20)
	must(rand.Read(noise))
	edit := gittree.Snapshot{}.Edit()
	expect(t, "write", edit.Write("large", noise), "")
	err := must(NewRemote("ssh://git@"+host+"/repo.git", Options{Secret: login})).Push(t.Context(), "main",
		must(edit.Commit("Large\n", gittree.Author{})), nil)
	if expect(t, "push", err, "exceeds maximum allowed size"); !errors.Is(err, ErrRefused) {
		t.Errorf("%v is no refusal", err)
	}
}

func TestSSHHandshakeEndsWithItsContext(t *testing.T) {
	silent := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer silent.Close()
	login := keys.SSH(t).Private
	login["known_hosts"] = []byte(knownHost("*", newSigner()))
	remote := must(NewRemote("ssh://git@"+silent.Addr().String()+"/repo.git", Options{Secret: login}))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := remote.List(ctx)
		ended <- err
	}()
	conn := must(silent.Accept())
	defer conn.Close()
	must(conn.Read(make([]byte, 1)))
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestSSHPathIsOneWord(t *testing.T) {
	for path, want := range map[string]string{"/org/repo.git": `'/org/repo.git'`, "/~me/it's%20mine!": `'~me/it'\''s mine'\!''`} {
		server, _ := newSSHServer(must(ParseURL("ssh://git@127.0.0.1"+path)), Options{})
		if server.path != want {
			t.Errorf("%s gives %s", path, server.path)
		}
	}
}

func TestOnlyAServerIsARemote(t *testing.T) {
	for _, address := range []string{
		"/srv/repo.git", "../repo.git", "file:///srv/repo.git", "file://127.0.0.1/srv/repo.git", "git://127.0.0.1/repo.git", "ext::true",
		"ssh:///srv/repo.git",
		"git@127.0.0.1:org/repo.git", "ssh://git@127.0.0.1:org/repo.git", "ssh://git:s3cr3t@127.0.0.1/repo.git",
		"https://s3cr3t@127.0.0.1/repo.git",
	} {
		if _, err := ParseURL(address); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
