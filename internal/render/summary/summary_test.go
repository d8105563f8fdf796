package summary_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

const objects = `{apiVersion: v1, kind: ConfigMap, metadata: {name: local, annotations: {config.kubernetes.io/local-config: "true"}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}}
`

func missing(string) ([]byte, error) { return nil, blob.ErrMissing }

func TestSummaryLeadsToItsObject(t *testing.T) {
	// The second file is too large for its nodes to be kept.
	for _, text := range []string{objects, objects + strings.Repeat("# A comment\n", 30_000)} {
		blobs := blob.Set{}
		digest := blobs.Add([]byte(text))
		file, err := summary.Of(blobs.Over(missing), "a.yaml", digest)
		if err != nil || file.Broken || file.Size != len(text) || len(file.Objects) != 1 {
			t.Fatalf("got %+v, %v", file, err)
		}
		parsed, err := summary.Parse(blobs.Over(missing), "a.yaml", digest)
		if o := file.Objects[0]; err != nil || o.ID.Name != "app" || o.Version != "v1" || parsed[o.Index].ID() != o.ID {
			t.Errorf("got %+v, %v", o, err)
		}
	}
}

func TestMissingFileIsNotRememberedAsBroken(t *testing.T) {
	blobs := blob.Set{}
	digest := blobs.Add([]byte("kind: [ # " + t.TempDir()))
	if _, err := summary.Of(missing, "a.yaml", digest); !errors.Is(err, blob.ErrMissing) {
		t.Errorf("got %v", err)
	}
	if file, err := summary.Of(blobs.Over(missing), "a.yaml", digest); err != nil || !file.Broken || len(file.Objects) > 0 {
		t.Errorf("got %+v, %v", file, err)
	}
}
