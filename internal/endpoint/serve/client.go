package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	maxMessage    = 2048
	retryInterval = 200 * time.Millisecond
	dialTimeout   = 5 * time.Second
	// headerTimeout is how long an answer may take to begin. The manager begins at once,
	// however long the rest takes, but the API server waits minutes at a firewall.
	headerTimeout = 10 * time.Second
	// restartTimeout lets a manager that has just started name its new address.
	restartTimeout = 3 * time.Second
)

// ErrUnreachable says that no manager answered.
var ErrUnreachable = errors.New("cannot reach the manager")

// ErrBlocked is ErrUnreachable where a request through the Service has met only silence.
var ErrBlocked = errors.New("no answer, so a firewall or a NetworkPolicy probably keeps the API server from the manager's pod")

// BlockedAdvice says what to do about ErrBlocked.
const BlockedAdvice = "let the control plane reach the pod's port named files (TCP " + ServicePort + " by default), " +
	"or set the chart's filesPort to a port that it may reach"

var errNoRepository = errors.New("has no Repository, whose status.endpoint would name it")

// transientError is a failure that ends once the caller and the manager see the same status.
type transientError struct{ error }

// Client reads files with a kubeconfig alone. Each method takes an object as it
// was read, and replaces it with a newer version if its status has moved on.
type Client struct {
	api      client.Reader
	retryFor time.Duration
	// headerTimeout is the constant of that name, except in tests.
	headerTimeout time.Duration
	// proxy has the kubeconfig's credentials, and calls only server. direct has none.
	proxy, direct *http.Client
	server        *url.URL
}

// NewClient returns a Client that retries for up to retryFor while the manager is behind.
func NewClient(cfg *rest.Config, api client.Reader, retryFor time.Duration) (*Client, error) {
	transport, err := rest.TransportFor(cfg)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(cfg)
	// A redirect would take the credentials and the key elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	plain := &http.Transport{DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, DisableKeepAlives: true}
	timeout := cmp.Or(cfg.Timeout, answerTimeout)
	return &Client{
		api: api, retryFor: retryFor, headerTimeout: headerTimeout, server: server,
		proxy:  &http.Client{Transport: transport, CheckRedirect: stay, Timeout: timeout},
		direct: &http.Client{Transport: plain, CheckRedirect: stay, Timeout: timeout},
	}, err
}

func (c *Client) read(ctx context.Context, v view, o client.Object, query url.Values) (*answer, error) {
	for start := time.Now(); ; {
		a, err := c.try(ctx, v, o, query)
		_, transient := errors.AsType[transientError](err)
		waited := time.Since(start)
		retry := transient || errors.Is(err, ErrUnreachable) && waited < restartTimeout
		if !retry || waited >= c.retryFor {
			return a, err
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
		// Decoding into o would keep the fields that have gone.
		fresh := v.object()
		if err := c.api.Get(ctx, client.ObjectKeyFromObject(o), fresh); err != nil {
			return nil, err
		}
		reflect.ValueOf(o).Elem().Set(reflect.ValueOf(fresh).Elem())
	}
}

// pause waits before a retry.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(retryInterval):
		return nil
	}
}

// mayPass reports whether another manager, or the same one later, may give an answer in place of err.
func mayPass(err error) bool {
	_, transient := errors.AsType[transientError](err)
	return transient || errors.Is(err, ErrUnreachable)
}

func (c *Client) try(ctx context.Context, v view, o client.Object, query url.Values) (a *answer, err error) {
	if v.root(o) == "" {
		return nil, fmt.Errorf("the status of %q names no %s", o.GetName(), v)
	}
	err = c.atAnyEndpoint(ctx, o, func(endpoint v1alpha1.Endpoint) (err error) {
		a, err = c.ask(ctx, endpoint, v, o, query)
		return err
	})
	return a, err
}

// atAnyEndpoint calls ask with the endpoints of o's namespace until one answers. There is
// more than one only while a new manager takes over.
func (c *Client) atAnyEndpoint(ctx context.Context, o client.Object, ask func(v1alpha1.Endpoint) error) error {
	var repos v1alpha1.RepositoryList
	if repo, ok := o.(*v1alpha1.Repository); ok {
		repos.Items = append(repos.Items, *repo)
	} else if err := c.api.List(ctx, &repos, client.InNamespace(o.GetNamespace())); err != nil {
		return fmt.Errorf("ask the API server for the manager's address: %w", err)
	}
	if len(repos.Items) == 0 {
		return fmt.Errorf("%w: namespace %s %w", ErrUnreachable, o.GetNamespace(), errNoRepository)
	}
	err := fmt.Errorf("%w: no Repository in namespace %s has a status.endpoint: check that the manager runs",
		ErrUnreachable, o.GetNamespace())
	tried := map[v1alpha1.Endpoint]bool{{}: true}
	for i := range repos.Items {
		if endpoint := repos.Items[i].Status.Endpoint; !tried[endpoint] && mayPass(err) {
			tried[endpoint] = true
			err = ask(endpoint)
		}
	}
	return err
}

func (c *Client) ask(ctx context.Context, endpoint v1alpha1.Endpoint, v view, o client.Object, query url.Values) (*answer, error) {
	via := c.direct
	base := &url.URL{Scheme: "http", Host: endpoint.Address, Path: "/"}
	if parts := serviceForm.FindStringSubmatch(endpoint.Service); parts != nil {
		via = c.proxy
		base = c.server.JoinPath("api/v1/namespaces", parts[1], "services", parts[2], "proxy")
	}
	target := base.JoinPath("v1", string(v), o.GetNamespace(), o.GetName())
	target.RawQuery = query.Encode()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, fmt.Errorf("the Repository's status.endpoint: %w", err)
	}
	request.Header.Set(keyHeader, key(endpoint.Token, o.GetUID(), v.root(o)))
	silence := time.AfterFunc(c.headerTimeout, cancel)
	response, err := via.Do(request)
	if err == nil {
		defer response.Body.Close()
	}
	// A short --request-timeout ends the wait sooner.
	if !silence.Stop() || errors.Is(err, context.DeadlineExceeded) {
		return nil, unanswered(endpoint)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, unreachable(endpoint, 0, err.Error())
	}
	switch {
	case response.Header.Get(markHeader) == "":
		return nil, unreachable(endpoint, response.StatusCode, excerpt(response))
	case response.StatusCode == http.StatusForbidden:
		err := fmt.Errorf("the manager does not know this version of %q: check that it runs against this cluster", o.GetName())
		return nil, transientError{err}
	case response.StatusCode != http.StatusOK:
		return nil, transientError{fmt.Errorf("the manager answered %s", excerpt(response))}
	}
	a, err := readAnswer(response.Body)
	if err != nil {
		return nil, fmt.Errorf("read the manager's answer: %w", err)
	}
	switch failure := errors.New(text.Line(a.Error, maxMessage)); {
	case a.Retry:
		return nil, transientError{fmt.Errorf("the manager is rebuilding its store, so try again for up to five minutes: %w", failure)}
	case a.Error != "":
		return nil, failure
	}
	return a, nil
}

func excerpt(response *http.Response) string {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxMessage))
	// The API server's proxy speaks for itself in JSON.
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Message != "" {
		body = []byte(status.Message)
	}
	return text.Line(fmt.Sprintf("%d %s", response.StatusCode, body), 512)
}

func unanswered(endpoint v1alpha1.Endpoint) error {
	if endpoint.Service == "" {
		return unreachable(endpoint, 0, "no answer")
	}
	return fmt.Errorf("%w through the Service %s: %w: %s", ErrUnreachable, text.Line(endpoint.Service, 512), ErrBlocked, BlockedAdvice)
}

func unreachable(endpoint v1alpha1.Endpoint, status int, cause string) error {
	where := "at " + endpoint.Address
	advice := "try again if it is starting; check that it runs, and on this machine; a manager inside the cluster needs --files-service"
	if endpoint.Service != "" {
		where = "through the Service " + endpoint.Service
		advice = "try again if it is starting; check that it runs, that the Service leads to its --files-address, " +
			"and that no firewall keeps the API server from that port"
		if status == http.StatusForbidden {
			advice = "ask for the role sluice-viewer in that Service's namespace, which allows get on services/proxy"
		}
	}
	return fmt.Errorf("%w %s: %s: %s", ErrUnreachable, text.Line(where, 512), text.Line(cause, maxMessage), advice)
}
