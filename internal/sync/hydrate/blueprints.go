package hydrate

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/sluice-gitops/sluice/internal/render"
)

// maxBlueprints are kept parsed.
const maxBlueprints = 64

// blueprints parses each blueprint once for all its sites.
type blueprints struct {
	engine  *render.Engine
	loading singleflight.Group
	parsed  *lru.Cache[string, parsed]
}

// parsed keeps a refusal too, which a whole fleet would otherwise repeat.
type parsed struct {
	blueprint *render.Blueprint
	err       error
}

func newBlueprints(engine *render.Engine) (*blueprints, error) {
	cache, err := lru.New[string, parsed](maxBlueprints)
	return &blueprints{engine: engine, parsed: cache}, err
}

func (b *blueprints) get(digest string, read func() (render.Source, error)) (*render.Blueprint, error) {
	v, err, _ := b.loading.Do(digest, func() (any, error) {
		p, ok := b.parsed.Get(digest)
		if !ok {
			source, err := read()
			if err != nil {
				return nil, err
			}
			p.blueprint, p.err = b.engine.Load(source)
			b.parsed.Add(digest, p)
		}
		return p.blueprint, renderFailed(p.err)
	})
	blueprint, _ := v.(*render.Blueprint)
	return blueprint, err
}
