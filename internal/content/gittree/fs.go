package gittree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

var errOutside = errors.New("was not fetched")

// FS is a folder as a file system. It follows no links: a reader decides
// about each through fs.ReadLinkFS. A submodule is an irregular file.
type FS struct {
	root *Node
	// Missed are the files and folders outside the Scope that a reader has asked for. What it
	// has made of the errors says nothing about the commit.
	Missed []string
}

// FS returns n as a file system, for one reader at a time.
func (n *Node) FS() *FS { return &FS{root: n} }

func (f *FS) find(op, name string) (Entry, error) {
	if !fs.ValidPath(name) {
		return Entry{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	e, _ := f.root.Find(".")
	if name == "." {
		return e, nil
	}
	at := ""
	for step := range strings.SplitSeq(name, "/") {
		e, at = e.Node.entry(step), path.Join(at, step)
		switch {
		case e.Node == nil:
			return Entry{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		case e.Node.outside:
			f.Missed = append(f.Missed, at)
			return Entry{}, &fs.PathError{Op: op, Path: name, Err: errOutside}
		}
	}
	return e, nil
}

// Open implements fs.FS.
func (f *FS) Open(name string) (fs.File, error) {
	e, err := f.find("open", name)
	if err != nil {
		return nil, err
	} else if e.IsFile() && e.Node.large {
		return nil, ErrLargeFile
	}
	info := fileInfo{e}
	return &file{Reader: bytes.NewReader(info.data()), info: info, unread: e.Node.Entries()}, nil
}

// ReadDir implements fs.ReadDirFS.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	e, err := f.find("readdir", name)
	if err != nil {
		return nil, err
	}
	return (&file{info: fileInfo{e}, unread: e.Node.Entries()}).ReadDir(-1)
}

// Lstat implements fs.ReadLinkFS.
func (f *FS) Lstat(name string) (fs.FileInfo, error) {
	e, err := f.find("lstat", name)
	if err != nil {
		return nil, err
	}
	return fileInfo{e}, nil
}

// ReadLink implements fs.ReadLinkFS.
func (f *FS) ReadLink(name string) (string, error) {
	e, err := f.find("readlink", name)
	if err != nil {
		return "", err
	}
	if e.mode != filemode.Symlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return string(e.Node.data), nil
}

type file struct {
	*bytes.Reader
	info   fileInfo
	unread []Entry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.Name(), Err: fs.ErrInvalid}
	case n > 0 && len(f.unread) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.unread):
		n = len(f.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i, e := range f.unread[:n] {
		entries[i] = fs.FileInfoToDirEntry(fileInfo{e})
	}
	f.unread = f.unread[n:]
	return entries, nil
}

type fileInfo struct{ entry Entry }

func (i fileInfo) Name() string       { return i.entry.Name }
func (i fileInfo) Size() int64        { return int64(len(i.data())) }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.entry.IsDir() }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) data() []byte {
	if i.IsDir() {
		return nil
	}
	return i.entry.Node.data
}

func (i fileInfo) Mode() fs.FileMode {
	switch {
	case i.IsDir():
		return fs.ModeDir | 0o555
	case i.entry.IsFile():
		return 0o444
	case i.entry.mode == filemode.Symlink:
		return fs.ModeSymlink | 0o444
	default:
		return fs.ModeIrregular
	}
}
