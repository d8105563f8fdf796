package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

func readPackage(dir string) (render.Source, error) {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return render.Source{}, fmt.Errorf("the folder %q does not exist", dir)
	case err != nil:
		return render.Source{}, fmt.Errorf("read the package: %w", err)
	case !info.IsDir():
		return render.Source{}, fmt.Errorf("%q is not a folder", dir)
	}
	return collect(dir)
}

// collect reads a package. It reads the checkout around the folder only if the package refers to files outside.
func collect(dir string) (render.Source, error) {
	source, err := render.Collect(os.DirFS(dir), ".")
	if !errors.Is(err, render.ErrOutside) {
		return source, err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return render.Source{}, fmt.Errorf("read the package: %w", err)
	}
	root := checkoutOf(dir)
	inside, err := filepath.Rel(root, dir)
	if err != nil {
		return render.Source{}, fmt.Errorf("read the package: %w", err)
	}
	return render.Collect(os.DirFS(root), filepath.ToSlash(inside))
}

// checkoutOf returns the Git checkout around dir, or else the file system's root.
func checkoutOf(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, render.MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > render.MaxFileSize {
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", name, render.MaxFileSize>>20)
	}
	return data, nil
}

// writeNewFolder fills a folder that is missing or empty, or leaves it empty.
func writeNewFolder(dir string, files tree.Files) (err error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("the folder %q is not empty, and nothing is overwritten: name another", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const dirMode, fileMode = 0o777, 0o666 // The umask narrows them, as in a checkout.
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var made []string
	defer func() {
		if err != nil {
			for _, name := range slices.Backward(made) {
				_ = root.Remove(name) // A folder that others have written to stays.
			}
		}
	}()
	for _, name := range files.Paths() {
		if err := tree.CheckPath(name); err != nil {
			return err
		}
		for _, parent := range slices.Backward(tree.Parents(name)) {
			if root.Mkdir(parent, dirMode) == nil {
				made = append(made, parent)
			}
		}
		// O_EXCL also catches two names that this file system takes for one.
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
		if err == nil {
			made = append(made, name)
			_, err = file.Write(files[name])
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return fmt.Errorf("write into %q: %w", dir, err)
		}
	}
	return nil
}

func folderName(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	return filepath.Base(abs), err
}
