// Package store keeps immutable blobs in SQLite or PostgreSQL, named by their
// digests. It is a cache: everything in it can be rebuilt from Git and the custom
// resources.
package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// backend is what differs between the two databases.
type backend interface {
	// list is a table expression with a row for each string of the JSON array $1,
	// as value. ordered, at the end of a query, keeps their order.
	list() (table, ordered string)
	// size is a query for the bytes that the blobs take.
	size() string
	// bound returns the context for one call.
	bound(ctx context.Context) (context.Context, context.CancelFunc)
	// query is for the few statements that run again and again.
	query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	// transact lets exclusive transactions run only one at a time.
	transact(ctx context.Context, exclusive bool, do func(*sql.Tx) error) error
	// insert adds blobs, and gives those that are there the new time and the right bytes.
	insert(ctx context.Context, digests []string, blobs blob.Set, now int64) error
	// gone says why the database, which may have given err, no longer has what was put.
	gone(err error) error
	// discard is called with a closed database that is gone.
	discard() error
}

// Store is safe for concurrent use, also by several processes on one database.
type Store struct {
	db *sql.DB
	backend
	// epoch tells this content from that of a store which was created anew since.
	epoch string
	// damage is the first sign that the content is gone.
	damage   atomic.Pointer[error]
	decoded  decodedValues
	decoding singleflight.Group
	now      func() time.Time
	// memory, if set, takes the place of the database.
	memory *memory
}

// addressLike matches what was meant for a database server. As a file's name it
// would give each manager a store of its own, and put a password into a path.
var addressLike = regexp.MustCompile(`://|^\w{2,}:/|^[^/]+:[^/]*@|(^|\s)(host|user|dbname|service)\s*=`)

// Open opens the store at a postgres:// address or in a SQLite file, and creates
// what is missing.
func Open(ctx context.Context, location string) (*Store, error) {
	s := &Store{decoded: newDecodedValues(), now: time.Now}
	open, name := s.openSQLite, location
	// An address can hold a password, so no error repeats it.
	switch {
	case strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		open, name = s.openPostgres, "in PostgreSQL"
	case location == "", addressLike.MatchString(location):
		return nil, errors.New("the store must be the path of a file, or an address like postgres://USER@HOST/DATABASE")
	}
	if err := open(ctx, location); err != nil {
		return nil, fmt.Errorf("open the store %s: %w", name, err)
	}
	return s, nil
}

// Close ends all use of the store.
func (s *Store) Close() error {
	err := s.db.Close()
	if s.damage.Load() != nil {
		return s.discard()
	}
	return err
}

// failed words an error of the database, which may be nil, and notes any damage. That is Pending, since a
// new store is about to be filled: a site that counted as failed meanwhile would be left out of a plan.
func (s *Store) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	if cause := s.gone(err); cause != nil {
		s.damage.CompareAndSwap(nil, &cause)
	}
	if s.damage.Load() != nil {
		return problem.Poll("%s the store, which is about to be replaced: %w", verb, err)
	}
	return fmt.Errorf("%s %w: %w", verb, blob.ErrUnavailable, err)
}

// Put stores all of the blobs or none. Those that are there count as new again.
func (s *Store) Put(ctx context.Context, blobs blob.Set) error {
	if len(blobs) == 0 {
		return nil
	} else if s.memory != nil {
		s.memory.put(blobs)
		return nil
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	// Asking first spares most writes, and copying a large blob that sites share.
	now := s.now()
	table, _ := s.list()
	digests, err := column[string](ctx, s.backend,
		`SELECT value FROM `+table+` WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE digest = value AND stored > $2)`,
		jsonList(slices.Collect(maps.Keys(blobs))), now.Add(-precision).Unix())
	if err == nil && len(digests) > 0 {
		slices.Sort(digests) // Writers that lock in one order cannot deadlock.
		err = s.insert(ctx, digests, blobs, now.Unix())
	}
	return s.failed("write to", err)
}

// Has reports whether the store holds digest.
func (s *Store) Has(ctx context.Context, digest string) (bool, error) {
	missing, err := s.Missing(ctx, []string{digest})
	return err == nil && len(missing) == 0, err
}

// Missing returns those of digests that the store does not hold.
func (s *Store) Missing(ctx context.Context, digests []string) ([]string, error) {
	if len(digests) == 0 {
		return nil, nil
	} else if s.memory != nil {
		return slices.DeleteFunc(slices.Clone(digests), s.memory.has), nil
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	table, _ := s.list()
	missing, err := column[string](ctx, s.backend,
		`SELECT value FROM `+table+` WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE digest = value)`, jsonList(digests))
	return missing, s.failed("read", err)
}

// CheckPages makes pager start afresh, unless the store still holds all the pages that it takes for stored.
func CheckPages[T any](ctx context.Context, s *Store, pager *blob.Pager[T]) error {
	missing, err := s.Missing(ctx, pager.Pages())
	if len(missing) > 0 {
		*pager = blob.Pager[T]{}
	}
	return err
}

// Get returns the bytes that digest names. Only approved bytes ever come out:
// an altered blob is dropped, and counts as missing.
func (s *Store) Get(ctx context.Context, digest string) ([]byte, error) {
	if s.memory != nil {
		return s.memory.get(digest)
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	found, err := column[[]byte](ctx, s.backend, `SELECT data FROM blobs WHERE digest = $1`, digest)
	if err == nil && len(found) > 0 {
		if blob.Sum(found[0]) == digest {
			return found[0], nil
		}
		if err = s.drop(ctx, digest); errors.Is(err, errRepaired) {
			return s.Get(ctx, digest)
		}
	}
	if err != nil {
		return nil, s.failed("read", err)
	}
	dropped, err := s.rebuilding(ctx)
	if err != nil {
		return nil, s.failed("read", err)
	}
	if slices.Contains(dropped, digest) {
		return nil, fmt.Errorf("%s is %w", digest, ErrDropped)
	}
	return nil, fmt.Errorf("%s is %w", digest, blob.ErrMissing)
}

// Size returns the bytes that the database has taken for blobs.
func (s *Store) Size(ctx context.Context) (size int64, _ error) {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	err := s.db.QueryRowContext(ctx, s.size()).Scan(&size)
	return size, s.failed("read", err)
}

// Getter returns Get in the form that pure code takes.
func (s *Store) Getter(ctx context.Context) blob.Getter {
	return func(digest string) ([]byte, error) { return s.Get(ctx, digest) }
}

// column returns the one column of a query.
func column[T any](ctx context.Context, db backend, query string, args ...any) (values []T, _ error) {
	rows, err := db.query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var v T
		if err := rows.Scan(&v); err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, rows.Err()
}

func transact(ctx context.Context, db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // Nothing is left to undo after a commit.
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func jsonList(values []string) string {
	data, _ := json.Marshal(append([]string{}, values...)) // Strings always encode.
	return string(data)
}
