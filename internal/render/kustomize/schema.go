package kustomize

import (
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// Kustomize keeps its OpenAPI schema in variables of the process, and fills
// them on first use while others read them. An overlay's `openapi` replaces them.
var (
	schemaLock sync.RWMutex
	loadSchema sync.Once
)

// useDefaultSchema keeps Kubernetes' schema in place until release is called.
func useDefaultSchema() (release func()) {
	schemaLock.RLock()
	loadSchema.Do(func() { openapi.Schema() })
	return schemaLock.RUnlock
}

// useOwnSchema lets one build start as a new process would, and leave no trace.
func useOwnSchema() (release func()) {
	schemaLock.Lock()
	openapi.ResetOpenAPI()
	return func() {
		defer schemaLock.Unlock()
		openapi.ResetOpenAPI()
		openapi.Schema()
	}
}
