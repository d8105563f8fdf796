package store

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/testbed/pgserver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recovers checks that s is seen to be lost, and then works again.
func recovers(t *testing.T, s *Store, location string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := s.Watch(ctx); !errors.Is(err, ErrLost) {
		t.Fatalf("Watch gave %v", err)
	}
	must(t, s.Close())
	s, blobs := open(t, location), blob.Set{}
	digest := blobs.Add([]byte("approved"))
	put(t, s, blobs)
	if got, err := s.Get(ctx, digest); string(got) != "approved" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDeletedFileIsALoss(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "store.db")
	s := open(t, file)
	must(t, os.Remove(file))
	recovers(t, s, file)
}

func TestCorruptFileIsSetAside(t *testing.T) {
	t.Parallel()
	file, notes := filepath.Join(t.TempDir(), "store.db"), bytes.Repeat([]byte("Not a store. "), 1000)
	must(t, os.WriteFile(file, notes, 0o600))
	s, blobs := open(t, file), blob.Set{}
	if kept, err := os.ReadFile(file + ".corrupt"); !bytes.Equal(kept, notes) {
		t.Fatalf("the file is lost: %v", err)
	}

	digest := blobs.Add(notes)
	put(t, s, blobs)
	must(t, s.Close())
	data, err := os.ReadFile(file)
	must(t, err)
	const keptPages = 3 // The schema and the table of the version.
	copy(data[keptPages*4096:], bytes.Repeat([]byte{0xff}, len(data)))
	must(t, os.WriteFile(file, data, 0o600))
	s = open(t, file)
	if _, err := s.Get(t.Context(), digest); !problem.IsPending(err) || errors.Is(err, blob.ErrMissing) {
		t.Fatalf("reading a corrupt store gave %v, which is no reason to wait for the next", err)
	}
	recovers(t, s, file)
}

func TestFullStoreTakesAllOfAPutOrNone(t *testing.T) {
	t.Parallel()
	s, blobs := open(t, filepath.Join(t.TempDir(), "store.db")), blob.Set{}
	s.db.SetMaxOpenConns(1) // The limit is a connection's.
	exec(t, s, `PRAGMA max_page_count = 50`)
	small := blobs.Add([]byte("small"))
	blobs.Add(make([]byte, 1<<20))
	if err := s.Put(t.Context(), blobs); err == nil || s.damage.Load() != nil {
		t.Fatalf("got %v", err)
	}
	if found, err := s.Has(t.Context(), small); found || err != nil {
		t.Errorf("half of the Put is stored: %v", err)
	}
	exec(t, s, `PRAGMA max_page_count = 5000`)
	put(t, s, blobs)
}

func TestRestartOfPostgreSQLIsNoLossButDroppedTablesAre(t *testing.T) {
	t.Parallel()
	server := pgserver.Start(t)
	s, blobs := open(t, server.URL), blob.Set{}
	digest := blobs.Add([]byte("kept"))
	put(t, s, blobs)
	server.Restart(func() {
		if _, err := s.Get(t.Context(), digest); err == nil || errors.Is(err, blob.ErrMissing) || s.damage.Load() != nil {
			t.Errorf("an outage gave %v", err)
		}
	})
	if got, err := s.Get(t.Context(), digest); string(got) != "kept" {
		t.Errorf("got %q, %v", got, err)
	}
	exec(t, s, `DROP TABLE sluice, blobs, roots`)
	recovers(t, s, server.URL)
}
