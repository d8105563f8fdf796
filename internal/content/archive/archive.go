// Package archive packs a package's files into one gzipped tar, which a
// ConfigMap can hold. It unpacks such a tar, a chart or a Flux artifact,
// whoever made it.
package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Limits on what is unpacked. They are those of a package in Git.
const (
	MaxFileSize = 16 << 20
	MaxSize     = 64 << 20
	MaxEntries  = 10_000
)

// Limits on a Flux source's artifact, which holds many packages.
const (
	MaxArtifactSize    = 256 << 20
	MaxArtifactEntries = 100_000
)

// format holds the limits and rules of one kind of archive.
type format struct {
	noun                    string
	fileSize, size, entries int64
	// byHelm reads names as Helm does: below one top folder, with either slash,
	// and the last of two equal ones.
	byHelm bool
}

var (
	packageFormat  = format{"package", MaxFileSize, MaxSize, MaxEntries, false}
	chartFormat    = format{"chart", MaxFileSize, MaxSize, MaxEntries, true}
	artifactFormat = format{"artifact", MaxArtifactSize, MaxArtifactSize, MaxArtifactEntries, false}
)

// Pack returns equal bytes for equal files. It refuses what Unpack would.
func Pack(files tree.Files) ([]byte, error) {
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	w := tar.NewWriter(zipped)
	b := budget{format: packageFormat}
	for _, name := range files.Paths() {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: int64(len(files[name]))}
		if err := errors.Join(tree.CheckPath(name), b.spend(header)); err != nil {
			return nil, err
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if _, err := w.Write(files[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := errors.Join(checkParents(files), w.Close(), zipped.Close()); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// Unpack returns the files of a gzipped tar that holds only files and folders.
func Unpack(data []byte) (tree.Files, error) { return packageFormat.unpack(data) }

// UnpackArtifact is Unpack with the limits of a whole repository.
func UnpackArtifact(data []byte) (tree.Files, error) { return artifactFormat.unpack(data) }

// UnpackChart returns the files of what `helm package` made, without its top folder.
func UnpackChart(data []byte) (tree.Files, error) {
	files, err := chartFormat.unpack(data)
	if _, ok := files["Chart.yaml"]; err == nil && !ok {
		return nil, errors.New("the archive is no chart: its top folder has no Chart.yaml")
	}
	// Helm obeyed it when packing. Obeyed again, it would reach into the subcharts.
	delete(files, ".helmignore")
	return files, err
}

func (f format) unpack(data []byte) (tree.Files, error) {
	files, err := f.read(data)
	if err != nil {
		return nil, fmt.Errorf("read the %s's .tar.gz: %w", f.noun, err)
	}
	return files, nil
}

func (f format) read(data []byte) (tree.Files, error) {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// This also bounds the headers, which a tar reader consumes unseen.
	stream := &io.LimitedReader{R: zipped, N: f.size + f.entries*4096}
	files, err := f.readFiles(tar.NewReader(stream))
	if err == nil {
		// The checksum is verified at the stream's end.
		_, err = io.Copy(io.Discard, stream)
	}
	switch {
	case stream.N == 0:
		return nil, f.tooLarge()
	case err != nil:
		return nil, err
	}
	return files, checkParents(files)
}

func (f format) readFiles(r *tar.Reader) (tree.Files, error) {
	files := tree.Files{}
	b := budget{format: f}
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if err := b.spend(header); err != nil {
			return nil, err
		}
		// `tar -C DIR .` writes "./" before each name, and `git archive` a global header.
		name := strings.TrimPrefix(header.Name, "./")
		if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if f.byHelm {
			name = strings.ReplaceAll(name, `\`, "/")
		}
		if err := tree.CheckPath(name); err != nil {
			return nil, err
		}
		if f.byHelm {
			_, name, _ = strings.Cut(name, "/")
			if name == "" {
				continue // Such as the attributes that macOS keeps beside the folder.
			}
		}
		if header.Typeflag != tar.TypeReg {
			return nil, fmt.Errorf("%s: a link or a special file cannot be part of it", name)
		}
		if _, ok := files[name]; ok && !f.byHelm {
			return nil, fmt.Errorf("%s: the file is there twice", name)
		}
		if files[name], err = io.ReadAll(r); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
}

func (f format) tooLarge() error {
	return fmt.Errorf("the %s is larger than %d MiB", f.noun, f.size>>20)
}

type budget struct {
	format        format
	entries, size int64
}

func (b *budget) spend(header *tar.Header) error {
	b.entries++
	b.size += header.Size
	switch f := b.format; {
	case b.entries > f.entries:
		return fmt.Errorf("the %s has more than %d files and folders", f.noun, f.entries)
	case header.Size > f.fileSize:
		return fmt.Errorf("the file %.200q is larger than %d MiB", header.Name, f.fileSize>>20)
	case b.size > f.size:
		return f.tooLarge()
	}
	return nil
}

func checkParents(files tree.Files) error {
	for _, name := range files.Paths() {
		for _, parent := range tree.Parents(name) {
			if _, ok := files[parent]; ok {
				return fmt.Errorf("%s: both a file and a folder have this name", parent)
			}
		}
	}
	return nil
}
