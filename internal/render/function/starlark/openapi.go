package starlark

import (
	"fmt"
	"sync"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"go.starlark.net/starlark"
	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"
)

// openAPI is ctx.open_api: the schema that kpt's scripts see. It is read apart
// from kyaml's global one, which a kustomization can change.
var openAPI = sync.OnceValues(func() (starlark.Value, error) {
	var document openapiv2.Document
	asset := kubernetesapi.OpenAPIMustAsset[kubernetesapi.DefaultOpenAPI]("kubernetesapi/v1_21_2/swagger.pb")
	if err := proto.Unmarshal(asset, &document); err != nil {
		return nil, fmt.Errorf("read the OpenAPI schema: %w", err)
	}
	schema := starlark.NewDict(1)
	put(schema, "definitions", toValue(document.GetDefinitions().ToRawInfo()))
	schema.Freeze()
	return schema, nil
})
