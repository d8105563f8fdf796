package store

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/testbed/pgserver"
)

func open(t *testing.T, file string) *Store {
	t.Helper()
	s, err := Open(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func put(t *testing.T, s *Store, blobs blob.Set) {
	t.Helper()
	if err := s.Put(t.Context(), blobs); err != nil {
		t.Fatal(err)
	}
}

// onBoth runs a test on an empty store of each kind.
func onBoth(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "new folder", "a?b#c%20.db")) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, pgserver.Start(t).URL) })
}

func exec(t *testing.T, s *Store, statement string) {
	t.Helper()
	if _, err := s.db.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

func TestFilesOutliveTheProcess(t *testing.T) { onBoth(t, outlive) }

func outlive(t *testing.T, file string) {
	want := tree.Files{"a.yaml": []byte("a"), "same.yaml": []byte("a"), "empty": {}, "nil": nil, "binary": {0, 255}}
	blobs := blob.Set{}
	digest := blobs.AddFiles(want)
	put(t, open(t, file), blobs)

	got, err := open(t, file).Getter(t.Context()).Files(digest)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Error(err, diff)
	}
	order := slices.Collect(maps.Keys(blobs))
	var read []string
	err = open(t, file).Each(t.Context(), order, func(_ string, data []byte) error {
		read = append(read, blob.Sum(data))
		return nil
	})
	if err != nil || !slices.Equal(read, order) {
		t.Errorf("Each gave %v, %v", read, err)
	}
}

func TestFileIsPrivate(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a?b#c%20.db")
	open(t, file)
	if info, err := os.Stat(file); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		exec(t, open(t, location), `UPDATE sluice SET version = version + 1`)
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "upgrade Sluice") {
			t.Errorf("got %v", err)
		}
	})
}

func TestPasswordStaysOutOfErrors(t *testing.T) {
	server := pgserver.Start(t)
	for _, address := range []string{
		strings.Replace(server.URL, "sluice@", "stranger:s3cret@", 1),
		"postgres://u:s3cret%zz@127.0.0.1:x/d?password=s3cret",
	} {
		if _, err := Open(t.Context(), address); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestMistypedAddressIsNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, address := range []string{
		"", "postgress://u:s3cret@db/d", "postgres:/u:s3cret@db/d", "Postgres://db/d", " postgres://db/d",
		"jdbc:postgresql://db/d", "u:s3cret@db/d", "host=db password=s3cret", "password=s3cret dbname = d",
	} {
		_, err := Open(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), "postgres://USER") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gave %v", address, err)
		}
	}
	for _, name := range []string{"postgres.db", "C:/store.db", "a@b/user=c/store.db"} {
		s, err := Open(t.Context(), name)
		if err == nil {
			err = s.Close()
		}
		if err != nil {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestManagersCanCreateOneStoreTogether(t *testing.T) { onBoth(t, createTogether) }

func createTogether(t *testing.T, file string) {
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			s, err := Open(t.Context(), file)
			if err != nil {
				return err
			}
			blobs := blob.Set{}
			blobs.AddJSON(i)
			return errors.Join(s.Put(t.Context(), blobs), s.Close())
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	s := open(t, file)
	for i := range 8 {
		if got, err := Read[int](t.Context(), s, blob.SumJSON(i)); err != nil || *got != i {
			t.Errorf("blob %d: %v", i, err)
		}
	}
}

func TestSharedDecodesOnceForEachType(t *testing.T) {
	s, blobs := open(t, filepath.Join(t.TempDir(), "store.db")), blob.Set{}
	digest := blobs.AddJSON([]int{1})
	put(t, s, blobs)
	first, err := Shared[[]int](t.Context(), s, digest)
	if second, _ := Shared[[]int](t.Context(), s, digest); err != nil || first != second {
		t.Errorf("got two values, %v", err)
	}
	if _, err := Shared[string](t.Context(), s, digest); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestSizeGrowsWithTheBlobs(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, blobs, noise := open(t, location), blob.Set{}, make([]byte, 1<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		blobs.Add(noise)
		before, errBefore := s.Size(t.Context())
		put(t, s, blobs)
		after, errAfter := s.Size(t.Context())
		if err := errors.Join(errBefore, errAfter); err != nil || after-before < 1<<20 || after > 2<<20 {
			t.Errorf("got %d bytes, then %d, and %v", before, after, err)
		}
	})
}

func TestALostPageIsPutAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, items := open(t, location), make([]string, 2000)
		for i := range items {
			items[i] = fmt.Sprint(i)
		}
		var pager blob.Pager[string]
		pass := func() (pages int) {
			if err := CheckPages(t.Context(), s, &pager); err != nil {
				t.Fatal(err)
			}
			blobs := blob.Set{}
			pager.Add(blobs, items, func(item *string) string { return *item })
			put(t, s, blobs)
			return len(blobs)
		}
		if first, second := pass(), pass(); first < 2 || second != 0 {
			t.Fatalf("the first pass puts %d pages, and the second %d", first, second)
		}
		lost := pager.Pages()[0]
		exec(t, s, "DELETE FROM blobs WHERE digest = '"+lost+"'")
		pass()
		if _, err := s.Get(t.Context(), lost); err != nil {
			t.Error(err)
		}
	})
}
