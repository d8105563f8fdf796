package packagevariantset

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// maxNews bounds the journal of a set that has no passes, such as a suspended one.
const maxNews = 1 << 16

// journal notes which objects have had an event since a set's last pass. The zero value is ready.
type journal struct {
	mu   sync.Mutex
	news news
}

// news names objects that may have changed. An event is noted only after the cache has it.
type news struct {
	hydrations sets.Set[string]
	inputs     sets.Set[objectKey]
	// all is set if any may have, and the names then do not count.
	all bool
}

func (j *journal) noteHydration(name string) { j.note(func(n *news) { n.hydrations.Insert(name) }) }

func (j *journal) noteInput(key objectKey) { j.note(func(n *news) { n.inputs.Insert(key) }) }

func (j *journal) noteAll() { j.note(func(n *news) { n.all = true }) }

func (j *journal) note(add func(*news)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n := &j.news
	if n.hydrations == nil {
		n.hydrations, n.inputs = sets.New[string](), sets.New[objectKey]()
	}
	if n.all = n.all || len(n.hydrations)+len(n.inputs) >= maxNews; !n.all {
		add(n)
	}
}

// take empties the journal.
func (j *journal) take() (n news) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n, j.news = j.news, news{}
	return n
}
