// Package testbed runs the real parts that Sluice works with on loopback:
// etcd, kube-apiserver, Flux and the built binary. Tests, the demo and the
// benchmark share it, so it reports errors rather than failing a test.
package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// The checkout is found at start, before a test can change the directory.
var root, errRoot = findRoot()

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testbed")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is not inside a checkout of Sluice")
		}
		dir = filepath.Dir(dir)
	}
}

// Path returns the absolute form of a slash-separated path in the checkout.
func Path(rel string) (string, error) {
	return filepath.Join(root, filepath.FromSlash(rel)), errRoot
}

func readFile(rel string) ([]byte, error) {
	path, err := Path(rel)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// built returns the path of a file that `make target` puts into bin/.
func built(name, target string) (string, error) {
	if errRoot != nil {
		return "", errRoot
	}
	return builtIn(root, name, target)
}

func builtIn(checkout, name, target string) (string, error) {
	path, err := filepath.Abs(filepath.Join(checkout, "bin", name))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not built, run `make %s`: %w", name, target, err)
	}
	return path, nil
}

// asset returns the path of etcd or kube-apiserver.
func asset(name string) (string, error) {
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		return built(name, "tools")
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("KUBEBUILDER_ASSETS holds no %s; unset it and run `make tools`: %w", name, err)
	}
	return filepath.Abs(path)
}

// Kubectl returns the path of kubectl, in KUBEBUILDER_ASSETS or else in bin/.
func Kubectl() (string, error) {
	if path, err := asset("kubectl"); err == nil {
		return path, nil
	}
	return built("kubectl", "tools")
}

// Sluice returns the path of the built binary.
func Sluice() (string, error) {
	return built("sluice", "build")
}
