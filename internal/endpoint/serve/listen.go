package serve

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"regexp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
)

// ServicePort is the default port behind a Service. It is the kubelet's number, which
// the firewalls of managed clusters let the API server reach on pods too.
const ServicePort = "10250"

var serviceForm = regexp.MustCompile(`^([a-z0-9-]{1,63})/([a-z0-9-]{1,63}:[a-z0-9-]{1,63})$`)

// Options say where to serve.
type Options struct {
	// Address is a HOST:PORT, or "" for ServicePort behind a Service and else a free loopback port.
	Address string
	// Service is the NAMESPACE/NAME:PORT that leads to Address, or "".
	Service string
	// Tracing is what it takes to explain a value.
	Tracing Tracing
	// Rights asks a Repository's host what it may do.
	Rights func(context.Context, *v1alpha1.Repository) (offer.Rights, error)
}

// Port is where one process serves.
type Port struct {
	net.Listener
	endpoint v1alpha1.Endpoint
	secret   string
	options  Options
}

// Endpoint returns what to tell the readers of a namespace.
func (p *Port) Endpoint(namespace string) v1alpha1.Endpoint {
	mac := hmac.New(sha256.New, []byte(p.secret))
	mac.Write([]byte(namespace))
	endpoint := p.endpoint
	endpoint.Token = hex.EncodeToString(mac.Sum(nil)[:16])
	return endpoint
}

func (o Options) address() string {
	if o.Service != "" {
		return cmp.Or(o.Address, ":"+ServicePort)
	}
	return cmp.Or(o.Address, "127.0.0.1:0")
}

// Listen opens the port.
func (o Options) Listen(ctx context.Context) (*Port, error) {
	if o.Service != "" && !serviceForm.MatchString(o.Service) {
		return nil, fmt.Errorf("--files-service %q is not of the form NAMESPACE/NAME:PORT", o.Service)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.address())
	if err != nil {
		return nil, fmt.Errorf("--files-address: %w", err)
	}
	if o.Service != "" {
		return &Port{listener, v1alpha1.Endpoint{Service: o.Service}, rand.Text(), o}, nil
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return &Port{listener, v1alpha1.Endpoint{Address: net.JoinHostPort(host, port)}, rand.Text(), o}, nil
}
