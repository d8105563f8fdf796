package repository

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
)

// serve adds the endpoint for files. It is here since it may have to ask a remote.
func (r *reconciler) serve(mgr manager.Manager, options serve.Options) error {
	options.Tracing.History = r.remotes.History
	options.Rights = r.remotes.Rights
	port, err := options.Listen(context.Background())
	if err != nil {
		return err
	}
	r.port = port
	server := serve.NewServer(port, r.Reader, r.clock, r.remotes.FetchPackage)
	return mgr.Add(&manager.Server{Name: "files", Listener: port, Server: server, ShutdownTimeout: new(time.Second)})
}
