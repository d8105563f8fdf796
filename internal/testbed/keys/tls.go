package keys

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Certificates are a new CA certificate, and one that it has issued for 127.0.0.1,
// valid for servers and clients. All are in PEM form.
type Certificates struct {
	CA, Cert, Key []byte
	// Server presents Cert, and trusts client certificates that CA has signed.
	Server *tls.Config
}

// TLS makes Certificates.
func TLS(tb testing.TB) Certificates {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	var signer *ecdsa.PrivateKey
	ca := &x509.Certificate{
		Subject:               pkix.Name{CommonName: rand.Text()},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	issue := func(template *x509.Certificate) (cert, key []byte) {
		private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		check(err)
		if template == ca {
			signer = private
		}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		cert, err = x509.CreateCertificate(rand.Reader, template, ca, private.Public(), signer)
		check(err)
		key, err = x509.MarshalPKCS8PrivateKey(private)
		check(err)
		cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
		key = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
		return cert, key
	}
	var c Certificates
	c.CA, _ = issue(ca)
	c.Cert, c.Key = issue(&x509.Certificate{Subject: pkix.Name{CommonName: "loopback"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	pair, err := tls.X509KeyPair(c.Cert, c.Key)
	check(err)
	c.Server = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, ClientCAs: x509.NewCertPool()}
	c.Server.ClientCAs.AppendCertsFromPEM(c.CA)
	return c
}
