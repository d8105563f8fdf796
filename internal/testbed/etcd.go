package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Plant writes a custom resource straight into etcd, as an earlier API server would
// have left it: with its UID and status, and without any check.
func (c *Cluster) Plant(ctx context.Context, o *unstructured.Unstructured) error {
	mapping, err := c.Client.RESTMapper().RESTMapping(o.GroupVersionKind().GroupKind())
	if err != nil {
		return err
	}
	value, err := o.MarshalJSON()
	if err != nil {
		return err
	}
	key := path.Join("/registry", mapping.Resource.Group, mapping.Resource.Resource, o.GetNamespace(), o.GetName())
	body, _ := json.Marshal(map[string][]byte{"key": []byte(key), "value": value}) // Bytes always encode.
	url := c.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/put")
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("put %s: etcd answers %s", key, resp.Status)
	}
	return errors.Join(err, resp.Body.Close())
}
