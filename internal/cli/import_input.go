package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/porch"
	"github.com/sluice-gitops/sluice/internal/render"
)

// porchInput is what `sluice import porch` has read.
type porchInput struct {
	// origin says in messages where the objects came from, and names has a name for each of them.
	origin  string
	objects []*unstructured.Unstructured
	names   []string
	notes   remarks
	// unread has an error for each file that is left out.
	unread []error
}

func (in *porchInput) add(o *unstructured.Unstructured, position string) {
	name := o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName())
	if position != "" {
		name += " (" + position + ")"
	}
	in.objects = append(in.objects, o)
	in.names = append(in.names, name)
}

func (in *porchInput) readFiles(names []string, stdin io.Reader, namespace string) error {
	in.origin = "the input"
	for _, name := range names {
		if err := in.readPath(name, stdin); err != nil {
			return err
		}
	}
	for _, o := range in.objects {
		if namespace != "" && o.GetNamespace() == "" {
			o.SetNamespace(namespace)
		}
	}
	return nil
}

func (in *porchInput) readPath(name string, stdin io.Reader) error {
	if name == "-" {
		data, err := io.ReadAll(io.LimitReader(stdin, render.MaxFileSize+1))
		if err != nil {
			return fmt.Errorf("read standard input: %w", err)
		} else if len(data) > render.MaxFileSize {
			return fmt.Errorf("standard input is larger than %d MiB: split it into files", render.MaxFileSize>>20)
		}
		in.parse("stdin", data)
		return nil
	}
	switch info, err := os.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no file or folder %q", name)
	case err != nil:
		return err
	case !info.IsDir():
		in.readFile(name)
		return nil
	}
	return fs.WalkDir(os.DirFS(name), ".", func(inside string, entry fs.DirEntry, err error) error {
		file := filepath.Join(name, inside)
		hidden := inside != "." && strings.HasPrefix(path.Base(inside), ".")
		switch {
		case err != nil:
			return fmt.Errorf("read the folder %q: %w", name, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir():
		case manifest.HasExtension(inside):
			in.readFile(file)
		case entry.Type()&fs.ModeSymlink != 0:
			in.notes.add("left out: a link to a folder or another kind of file is not followed", file)
		}
		return nil
	})
}

func (in *porchInput) readFile(name string) {
	if data, err := readFile(name); err != nil {
		in.unread = append(in.unread, err)
	} else {
		in.parse(name, data)
	}
}

func (in *porchInput) parse(name string, data []byte) {
	file, err := manifest.Read(name, data)
	if err != nil {
		in.unread = append(in.unread, err)
	} else if len(file.Objects) == 0 {
		in.notes.add("left out: it holds no Kubernetes object", name)
	}
	for _, o := range file.Objects {
		in.add(porch.Unstructured(o), o.Position())
	}
}

func (in *porchInput) readCluster(ctx context.Context, cluster *Cluster) error {
	api, namespace, err := cluster.connect()
	if err != nil {
		return err
	}
	in.origin = fmt.Sprintf("the namespace %q", namespace)
	if cluster.allNamespaces {
		in.origin = "the cluster"
	}
	installed := false
	for _, kind := range porch.Kinds {
		if err := in.list(ctx, api, kind, namespace); err == nil {
			installed = true
		} else if !meta.IsNoMatchError(err) {
			return fmt.Errorf("list Porch's %s objects: %w", kind.Kind, err)
		}
	}
	if !installed {
		return errors.New("the cluster has none of Porch's kinds: choose another --context, or read files with -f")
	}
	// These come from Porch's own server, which may be stopped by now.
	if err := in.list(ctx, api, porch.RevisionKind, namespace); err != nil {
		in.notes.add("PackageRevisions cannot be read, so unfinished drafts and packages without a variant are not listed", err.Error())
	}
	return ctx.Err()
}

func (in *porchInput) list(ctx context.Context, api client.Client, kind schema.GroupVersionKind, namespace string) error {
	const pageSize = 500
	for next := ""; ; {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := api.List(ctx, &page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			in.add(&page.Items[i], "")
		}
		next = page.GetContinue()
		if next == "" {
			return nil
		}
	}
}
