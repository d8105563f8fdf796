package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Limits on one site's folder.
const (
	MaxBytes   = 256 << 20
	MaxEntries = 100_000
)

// Layer is a site's folder as a tarball. It depends on nothing but the folder's names, modes and bytes.
type Layer struct {
	gzipped []byte
	// diffID is the digest of the tarball before it was compressed.
	diffID string
}

// compressors spares each site a megabyte of tables.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Pack returns a folder's layer. That of a removed site is empty: only Git needs a file to keep a folder.
func Pack(dir *gittree.Node) (Layer, error) {
	if ledger.Emptied(dir) {
		dir = nil
	}
	var out bytes.Buffer
	compressor, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&out)
	hash := sha256.New()
	p := packer{Writer: tar.NewWriter(io.MultiWriter(compressor, hash))}
	if err := p.add("", dir); err != nil {
		return Layer{}, err
	}
	err := errors.Join(p.Close(), compressor.Close())
	return Layer{out.Bytes(), fmt.Sprintf("sha256:%x", hash.Sum(nil))}, err
}

type packer struct {
	*tar.Writer
	bytes, entries int
}

func (p *packer) add(parent string, dir *gittree.Node) error {
	for _, e := range dir.Entries() {
		name, data := path.Join(parent, e.Name), e.Node.Data()
		p.bytes += len(data)
		p.entries++
		header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: int64(len(data))}
		switch {
		case p.bytes > MaxBytes || p.entries > MaxEntries:
			return fmt.Errorf("the folder has more than %d MiB, or more than %d files and folders", MaxBytes>>20, MaxEntries)
		case e.Name == "." || !fs.ValidPath(e.Name):
			return fmt.Errorf("%q cannot be a name in an artifact", e.Name)
		case e.Node.Large():
			return fmt.Errorf("%q is larger than %d MiB", name, gittree.MaxFileSize>>20)
		case e.IsDir():
			header = &tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755}
		case !e.IsFile():
			return fmt.Errorf("%q is a link or a submodule, which Flux would leave out of an artifact", name)
		case e.Mode() == filemode.Executable:
			header.Mode = 0o755
		}
		if err := p.WriteHeader(header); err != nil {
			return err
		}
		if _, err := p.Write(data); err != nil {
			return err
		}
		if err := p.add(name, e.Node); err != nil {
			return err
		}
	}
	return nil
}
