package git

import (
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

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// readWorktree lays what git status lists over HEAD, so ignored files stay out, and
// a clean checkout is its commit.
func (l *Local) readWorktree(ctx context.Context, dir string) error {
	err := l.committed.call(ctx, uploadPack, func(advertised *packp.AdvRefs, _ sender) error {
		if advertised.Head != nil {
			l.head = advertised.Head.String()
		}
		return nil
	})
	if err == nil && l.head != "" {
		l.files, err = l.committed.Fetch(ctx, l.head, Held{})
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
	l.files, err = overlay(l.files, dir, names)
	return err
}

// readFolder gives a plain folder the form of a commit.
func readFolder(dir string) (gittree.Snapshot, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(names) == gittree.MaxFiles:
			return fmt.Errorf("the folder has more than %d files", gittree.MaxFiles)
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return gittree.Snapshot{}, err
	}
	return overlay(gittree.Snapshot{}, dir, names)
}

// overlay returns s with some paths as dir has them. A path comes before those below it.
func overlay(s gittree.Snapshot, dir string, names []string) (gittree.Snapshot, error) {
	edit := s.Edit()
	for _, name := range names {
		if err := edit.Remove(name); err != nil {
			return gittree.Snapshot{}, err
		}
	}
	var size int64
	for _, name := range names {
		file := filepath.Join(dir, name)
		info, err := os.Lstat(file)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return gittree.Snapshot{}, err
		}
		size += info.Size()
		if size > maxPackBytes {
			return gittree.Snapshot{}, fmt.Errorf("the files are larger than %d MiB", maxPackBytes>>20)
		}
		if err := copyFrom(edit, file, name, info.Mode()); err != nil {
			return gittree.Snapshot{}, err
		}
	}
	commit, err := edit.Commit("", gittree.Author{})
	if err != nil {
		return gittree.Snapshot{}, err
	}
	return commit.Snapshot, nil
}

// copyFrom leaves out what Git cannot hold.
func copyFrom(e *gittree.Edit, file, name string, mode fs.FileMode) error {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(file)
		if err != nil {
			return err
		}
		return e.WriteMode(name, []byte(target), filemode.Symlink)
	}
	if !mode.IsRegular() {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if mode&0o100 != 0 {
		return e.WriteMode(name, data, filemode.Executable)
	}
	return e.WriteMode(name, data, filemode.Regular)
}
