// Dist builds the release's archives, or with -image its OCI image. It is `make
// dist` and `make image`. Its arguments are further flags of `go build`.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const stamp = "github.com/sluice-gitops/sluice/internal/cli.stamp"

type release struct {
	version, dir string
	// platforms are OS/ARCH.
	platforms []string
	flags     []string
}

func main() {
	var r release
	image := flag.Bool("image", false, "build the image")
	platforms := flag.String("platforms", "", "OS/ARCH, with spaces between them")
	flag.StringVar(&r.version, "version", "", "the version to stamp")
	flag.StringVar(&r.dir, "dir", "dist", "the folder to write to")
	flag.Parse()
	r.platforms, r.flags = strings.Fields(*platforms), flag.Args()
	write := r.writeArchives
	if *image {
		write = r.writeImage
	}
	if err := r.run(write); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r release) run(write func(context.Context) error) error {
	if r.version == "" || len(r.platforms) == 0 {
		return errors.New("give -version and -platforms")
	}
	if err := os.MkdirAll(r.dir, 0o750); err != nil {
		return err
	}
	return write(context.Background())
}

// build returns the static binary for a platform.
func (r release) build(ctx context.Context, platform string) ([]byte, error) {
	fmt.Printf("Building %s (a few minutes the first time)\n", platform)
	dir, err := os.MkdirTemp("", "sluice-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	system, arch, _ := strings.Cut(platform, "/")
	file := filepath.Join(dir, "sluice")
	build := []string{"build", "-ldflags", "-s -w -X " + stamp + "=" + r.version, "-o", file}
	cmd := exec.CommandContext(ctx, "go", slices.Concat(build, r.flags, []string{"./cmd/sluice"})...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("build for %s: %w", platform, err)
	}
	return os.ReadFile(file)
}

func (r release) writeArchives(ctx context.Context) error {
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	var sums []byte
	for _, platform := range r.platforms {
		binary, err := r.build(ctx, platform)
		if err != nil {
			return err
		}
		name, program, pack := "sluice_"+r.version+"_"+strings.ReplaceAll(platform, "/", "_"), "sluice", tarGz
		if strings.HasPrefix(platform, "windows/") {
			name, program, pack = name+".zip", "sluice.exe", zipped
		} else {
			name += ".tar.gz"
		}
		archive, err := pack(file{program, 0o755, binary}, file{"LICENSE", 0o644, license})
		if err == nil {
			err = r.write(name, archive)
		}
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return r.write("checksums.txt", sums)
}

func (r release) write(name string, data []byte) error {
	name = filepath.Join(r.dir, name)
	fmt.Println("Writing", name)
	return os.WriteFile(name, data, 0o644) //nolint:gosec // A release is for everyone.
}
