package serve

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

// An answer is gzip over frames: a kind, four bytes of length, and the bytes. It
// carries no digests, so a reader knows a blob only by hashing it.
const (
	blobFrame byte = 'b'
	lastFrame byte = '.'
)

// Limits on an answer, uncompressed.
const (
	maxFrame  = 256 << 20
	maxAnswer = 2 << 30
	maxFrames = 5_000_000
)

var errTooLarge = fmt.Errorf("the answer is larger than %d GiB: read one site at a time", maxAnswer>>30)

// ending is the last frame. An answer without one was cut short.
type ending struct {
	// Source names the blueprint of a package.
	Source catalog.Source `json:"source,omitzero"`
	// Published are the Hydrations of a plan whose drafts are in Git, and left out.
	Published []string `json:"published,omitempty"`
	// Omitted are the pages that have only such Hydrations. Published does not name those.
	Omitted omitted `json:"omitted,omitzero"`
	// Warnings are those about a plan's other drafts, and those of the sites that fail.
	Warnings diff.Warnings `json:"warnings,omitempty"`
	// Places are those of the set's Hydrations at the sites that change, fail or have findings.
	Places diff.Places `json:"places,omitempty"`
	// Findings are those of all Hydrations of the plan's set.
	Findings []diff.Findings `json:"findings,omitempty"`
	// Verdicts names those of a set's sites, or of one Hydration.
	Verdicts string `json:"verdicts,omitempty"`
	// Found names the result of a search.
	Found string `json:"found,omitempty"`
	// Rights are those of a Repository at its host.
	Rights offer.Rights `json:"rights,omitzero"`
	// Explanation names the answer to a Question.
	Explanation string `json:"explanation,omitempty"`
	Error       string `json:"error,omitempty"`
	// Retry says that the error ends by itself.
	Retry bool `json:"retry,omitempty"`
}

type writer struct {
	zip  *gzip.Writer
	size int64
}

func newWriter(w io.Writer) *writer {
	zip, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	return &writer{zip: zip}
}

func (w *writer) blob(data []byte) error {
	w.size += int64(len(data))
	if w.size > maxAnswer || len(data) > maxFrame {
		return errTooLarge
	}
	return w.frame(blobFrame, data)
}

func (w *writer) frame(kind byte, data []byte) error {
	head := binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data))) //nolint:gosec // maxFrame bounds it.
	if _, err := w.zip.Write(head); err != nil {
		return err
	}
	_, err := w.zip.Write(data)
	return err
}

func (w *writer) end(e ending) error {
	data, err := json.Marshal(e)
	return errors.Join(err, w.frame(lastFrame, data), w.zip.Close())
}

// answer is a whole stream.
type answer struct {
	ending
	blobs blob.Set
}

func readAnswer(body io.Reader) (*answer, error) {
	zip, err := gzip.NewReader(body)
	if err != nil {
		return nil, err
	}
	r := bufio.NewReader(zip)
	a := &answer{blobs: blob.Set{}}
	var total int64
	for range maxFrames {
		var head [5]byte
		if _, err := io.ReadFull(r, head[:]); err != nil {
			return nil, err
		}
		size := binary.BigEndian.Uint32(head[1:])
		total += int64(size)
		if size > maxFrame || total > maxAnswer+maxFrame {
			break
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(r, data); err != nil {
			return nil, err
		}
		if head[0] == lastFrame {
			return a, json.Unmarshal(data, &a.ending)
		}
		a.blobs.Add(data)
	}
	return nil, errTooLarge
}

// get is a blob.Getter.
func (a *answer) get(digest string) ([]byte, error) {
	data, ok := a.blobs[digest]
	if !ok {
		return nil, fmt.Errorf("the manager's answer has no bytes with the digest %.71q: something on the way may have changed it", digest)
	}
	return data, nil
}

func decode[T any](get blob.Getter, digest string) (*T, error) {
	data, err := get(digest)
	if err != nil {
		return nil, err
	}
	v := new(T)
	_, err = blob.Decode(v, data, get, nil)
	return v, err
}
