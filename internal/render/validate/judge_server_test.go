package validate_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// An apiServer is a real API server that is sent objects as Flux sends them.
type apiServer struct {
	client    *discovery.DiscoveryClient
	version   string
	resources map[schema.GroupVersionKind]metav1.APIResource
}

func startAPIServer(t *testing.T) *apiServer {
	// The test bed allows privileged pods as a real cluster does, but turns the ServiceAccount plugin off.
	config := rest.CopyConfig(testbed.BareServer(t, "", "disable-admission-plugins="))
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	failOn(t, err)
	info, err := client.ServerVersion()
	failOn(t, err)
	s := &apiServer{client: client, version: info.Major + "." + info.Minor}
	s.awaitKind(t, schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
	return s
}

// awaitKind reads discovery until it has the kind.
func (s *apiServer) awaitKind(t *testing.T, kind schema.GroupVersionKind) {
	eventually(t, kind.String(), func() error {
		_, lists, err := s.client.ServerGroupsAndResources()
		if err != nil {
			return err
		}
		s.resources = map[schema.GroupVersionKind]metav1.APIResource{}
		for _, list := range lists {
			for _, resource := range list.APIResources {
				if !strings.Contains(resource.Name, "/") {
					s.resources[schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)] = resource
				}
			}
		}
		if _, ok := s.resources[kind]; !ok {
			return errors.New("it is not served")
		}
		return nil
	})
}

// pathOf returns an object's URL path, or the reason why no client could send it.
func (s *apiServer) pathOf(object map[string]any) (string, error) {
	u := unstructured.Unstructured{Object: object}
	resource, ok := s.resources[u.GroupVersionKind()]
	if !ok {
		return "", fmt.Errorf("no kind %q in %q", u.GetKind(), u.GetAPIVersion())
	}
	segments := []string{"/apis", u.GetAPIVersion()}
	if u.GroupVersionKind().Group == "" {
		segments[0] = "/api"
	}
	names := []string{u.GetName()}
	if resource.Namespaced {
		namespace := cmp.Or(u.GetNamespace(), metav1.NamespaceDefault)
		names = append(names, namespace)
		segments = append(segments, "namespaces", namespace)
	}
	for _, name := range names {
		if name == "" || len(rest.IsValidPathSegmentName(name)) > 0 {
			return "", fmt.Errorf("the name %q cannot be part of a URL", name)
		}
	}
	return path.Join(append(segments, resource.Name, u.GetName())...), nil
}

// refusal returns why a dry run refuses the object, or nil if it accepts it.
func (s *apiServer) refusal(t *testing.T, object map[string]any) error {
	return s.send(t, object, metav1.DryRunAll)
}

// send applies the object, and returns the server's refusal if there is one.
func (s *apiServer) send(t *testing.T, object map[string]any, dryRun ...string) error {
	url, err := s.pathOf(object)
	if err != nil {
		return err
	}
	request := s.applyRequest(t, url, object)
	for _, stage := range dryRun {
		request.Param("dryRun", stage)
	}
	err = request.Do(t.Context()).Error()
	if !isVerdict(err) {
		t.Fatal(err)
	}
	return err
}

// isVerdict is false for a server that is down or busy. A working one answers a field of the
// wrong type with a 500, and resets the stream if an object makes its validation panic.
func isVerdict(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code <= http.StatusInternalServerError && !apierrors.IsTooManyRequests(err)
	}
	return err == nil || strings.Contains(err.Error(), "INTERNAL_ERROR; received from peer")
}

func (s *apiServer) applyRequest(t *testing.T, url string, object map[string]any) *rest.Request {
	body, err := json.Marshal(object)
	failOn(t, err)
	return s.client.RESTClient().Patch(types.ApplyPatchType).AbsPath(url).Body(body).
		Param("fieldManager", "flux").Param("force", "true").Param("fieldValidation", metav1.FieldValidationStrict)
}

// apply stores an object, and then does what a cluster's controllers would do to it.
func (s *apiServer) apply(t *testing.T, object map[string]any) {
	url, err := s.pathOf(object)
	failOn(t, err)
	// A new server makes its default namespace in the background.
	eventually(t, url, func() error { return s.applyRequest(t, url, object).Do(t.Context()).Error() })

	switch object["kind"] {
	case "PersistentVolumeClaim":
		size, _, _ := unstructured.NestedString(object, "spec", "resources", "requests", "storage")
		s.patch(t, url, fmt.Sprintf(`{"spec": {"volumeName": "volume-of-%s"}}`, path.Base(url)))
		s.patch(t, url+"/status", fmt.Sprintf(`{"status": {"phase": "Bound", "capacity": {"storage": %q}}}`, size))
	case "CustomResourceDefinition":
		group, _, _ := unstructured.NestedString(object, "spec", "group")
		kind, _, _ := unstructured.NestedString(object, "spec", "names", "kind")
		versions, _, _ := unstructured.NestedSlice(object, "spec", "versions")
		version, _, _ := unstructured.NestedString(versions[0].(map[string]any), "name")
		s.awaitKind(t, schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
	}
}

func (s *apiServer) patch(t *testing.T, url, patch string) {
	request := s.client.RESTClient().Patch(types.MergePatchType).AbsPath(url).Param("fieldManager", "controller")
	failOn(t, request.Body([]byte(patch)).Do(t.Context()).Error())
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	failOn(t, testbed.Poll(ctx, what, check))
}

func failOn(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readAsKubectl returns the objects of a file as a cluster's clients read them.
func readAsKubectl(t *testing.T, data []byte) []map[string]any {
	var objects []map[string]any
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		failOn(t, err)
		var object map[string]any
		failOn(t, kubeyaml.Unmarshal(document, &object))
		if object != nil {
			objects = append(objects, object)
		}
	}
}
