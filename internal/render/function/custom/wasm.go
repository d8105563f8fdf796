package custom

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"
)

const (
	pageSize = 64 << 10
	maxPages = 1 << 16
)

// module is a WASI command. Each call gets a fresh instance with no file or
// network, and with a clock and random numbers that are the same every time.
type module struct {
	config wazero.ModuleConfig
	pages  uint32
	// compiled takes seconds, so it waits for the first call.
	compiled func() (compiledModule, error)
}

type compiledModule struct {
	runtime wazero.Runtime
	code    wazero.CompiledModule
}

func newModule(file string, args []string, env map[string]string, maxMemory int64) (*module, error) {
	binary, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(binary, []byte("\x00asm")) {
		return nil, fmt.Errorf("%s is not WebAssembly", file)
	}
	m := &module{
		config: wazero.NewModuleConfig().WithName("").WithArgs(append([]string{filepath.Base(file)}, args...)...),
		pages:  uint32(min(max(maxMemory/pageSize, 1), maxPages)),
	}
	for _, key := range slices.Sorted(maps.Keys(env)) {
		m.config = m.config.WithEnv(key, env[key])
	}
	m.compiled = sync.OnceValues(func() (compiledModule, error) { return m.compile(binary) })
	return m, nil
}

func (m *module) compile(binary []byte) (c compiledModule, err error) {
	// The result serves all later calls, so no one call's context may end it.
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(m.pages).WithCloseOnContextDone(true).WithDebugInfoEnabled(false)
	c.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if _, err = wasi_snapshot_preview1.Instantiate(ctx, c.runtime); err != nil {
		return c, err
	}
	if c.code, err = c.runtime.CompileModule(ctx, binary); err != nil {
		return c, fmt.Errorf("compile its WebAssembly: %w", err)
	}
	if c.code.ExportedFunctions()["_start"] == nil {
		return c, errors.New("its WebAssembly is not a WASI command; build Go with GOOS=wasip1")
	}
	return c, nil
}

func (m *module) prepare() error {
	_, err := m.compiled()
	return err
}

func (m *module) run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	c, err := m.compiled()
	if err != nil {
		return err
	}
	instance, err := c.runtime.InstantiateModule(ctx, c.code, m.config.WithStdin(stdin).WithStdout(stdout).WithStderr(stderr))
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		return fmt.Errorf("exit status %d", exit.ExitCode())
	} else if err != nil {
		trap, _, _ := strings.Cut(err.Error(), "\n")
		return errors.New(trap)
	}
	return instance.Close(ctx)
}
