package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

// readWorktree lays what git status lists over HEAD, so ignored files stay out, and
// a clean checkout is its commit.
func (l *Local) readWorktree(ctx context.Context, dir string) error {
	err := l.committed.call(ctx, listTimeout, uploadPack, func(advertised *packp.AdvRefs, _ sender) error {
		if advertised.Head != nil {
			l.head = advertised.Head.String()
		}
		return nil
	})
	if err == nil && l.head != "" {
		l.files, err = l.committed.Fetch(ctx, l.head)
	}
	if err != nil {
		return err
	}
	status, err := runGit(ctx, dir, nil, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	if err != nil || len(status) == 0 {
		return err
	}
	var names []string
	for entry := range strings.SplitSeq(string(status), "\x00") {
		// A name that ends in a slash is another repository.
		if len(entry) > len("XY ") && !strings.HasSuffix(entry, "/") {
			names = append(names, entry[len("XY "):])
		}
	}
	slices.Sort(names)
	l.files, err = l.files.with(dir, names)
	return err
}

// readFolder gives a plain folder the form of a commit.
func readFolder(dir string) (Snapshot, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(names) == maxFiles:
			return fmt.Errorf("the folder has more than %d files", maxFiles)
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{}.with(dir, names)
}

// with returns s with some paths as dir has them. A path comes before those below it.
func (s Snapshot) with(dir string, names []string) (Snapshot, error) {
	edit := s.Edit()
	for _, name := range names {
		if err := edit.Remove(name); err != nil {
			return Snapshot{}, err
		}
	}
	var size int64
	for _, name := range names {
		file := filepath.Join(dir, name)
		info, err := os.Lstat(file)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return Snapshot{}, err
		} else if size += info.Size(); size > maxPackBytes {
			return Snapshot{}, fmt.Errorf("the files are larger than %d MiB", maxPackBytes>>20)
		}
		if err := edit.copyFrom(file, name, info.Mode()); err != nil {
			return Snapshot{}, err
		}
	}
	commit, err := edit.Commit("", Author{})
	if err != nil {
		return Snapshot{}, err
	}
	return commit.Snapshot, nil
}

// copyFrom leaves out what Git cannot hold.
func (e *Edit) copyFrom(file, name string, mode fs.FileMode) error {
	switch {
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		return cmp.Or(err, e.put(name, []byte(target), filemode.Symlink))
	case !mode.IsRegular():
		return nil
	}
	data, err := os.ReadFile(file)
	if mode&0o100 != 0 {
		return cmp.Or(err, e.put(name, data, filemode.Executable))
	}
	return cmp.Or(err, e.put(name, data, filemode.Regular))
}
