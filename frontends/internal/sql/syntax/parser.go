package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	_ "unsafe" // for go:linkname

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	_ "github.com/wasilibs/go-pgquery" // for the two modules below
	"github.com/wasilibs/wazero-helpers/allocator"
	"google.golang.org/protobuf/proto"
)

// go-pgquery ships libpg_query as WebAssembly, but compiles it in every process,
// which takes seconds, and has no way to be given a cache. So it is run here.
var (
	//go:linkname parserModule github.com/wasilibs/go-pgquery/internal/wasm.LibPGQuery
	parserModule []byte
	//go:linkname memoryModule github.com/wasilibs/go-pgquery/internal/wasm.Memory
	memoryModule []byte
)

// The layout of libpg_query's result and error structs, with 32-bit pointers.
const (
	resultLength = 0
	resultData   = 4
	resultError  = 12
	resultSize   = 16

	errorMessage = 0
	errorCursor  = 16
)

// grammarError is what PostgreSQL says of bad text, at a character counted from 1.
type grammarError struct {
	message string
	cursor  int
}

func (e *grammarError) Error() string { return e.message }

var errExhausted = errors.New("too large or too deeply nested to parse")

// library is one instance of libpg_query.
type library struct {
	runtime wazero.Runtime
	module  api.Module
	// trapped is set once its stack or memory has run out, which leaves it unusable.
	trapped bool
}

var (
	libraryLock sync.Mutex
	loaded      *library
)

func parseTree(text string) (*pg.ParseResult, error) {
	tree := &pg.ParseResult{}
	return tree, run("pg_query_parse_protobuf", "pg_query_free_protobuf_parse_result", text, tree)
}

func scan(text string) ([]*pg.ScanToken, error) {
	result := &pg.ScanResult{}
	err := run("pg_query_scan", "pg_query_free_scan_result", text, result)
	return result.Tokens, err
}

func run(function, release, text string, into proto.Message) (err error) {
	libraryLock.Lock()
	defer libraryLock.Unlock()
	if loaded == nil {
		if loaded, err = load(); err != nil {
			return fmt.Errorf("loading the SQL parser: %w", err)
		}
	}
	l := loaded
	err = l.run(function, release, text, into)
	if l.trapped {
		loaded = nil
		return errors.Join(errExhausted, l.runtime.Close(context.Background()))
	}
	return err
}

// load keeps the compiled parser in the user's cache folder. A cache that is
// broken is removed, and one that cannot be written only costs time.
func load() (*library, error) {
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesThreads | experimental.CoreFeaturesExceptionHandling)
	if home, err := os.UserCacheDir(); err == nil {
		dir := filepath.Join(home, "coplan", "sql-parser")
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			if l, err := start(config.WithCompilationCache(cache)); err == nil {
				return l, nil
			}
			_ = os.RemoveAll(dir)
		}
	}
	return start(config)
}

func start(config wazero.RuntimeConfig) (*library, error) {
	ctx := experimental.WithMemoryAllocator(context.Background(), allocator.NewNonMoving())
	l := &library{runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	_, err := wasi_snapshot_preview1.Instantiate(ctx, l.runtime)
	if err == nil {
		_, err = l.runtime.InstantiateWithConfig(ctx, memoryModule, wazero.NewModuleConfig().WithName("env"))
	}
	if err == nil {
		reactor := wazero.NewModuleConfig().WithStartFunctions("_initialize", "pg_query_init")
		l.module, err = l.runtime.InstantiateWithConfig(ctx, parserModule, reactor)
	}
	if err != nil {
		return nil, errors.Join(err, l.runtime.Close(ctx))
	}
	return l, nil
}

func (l *library) call(function string, args ...uint64) uint64 {
	if l.trapped {
		return 0
	}
	results, err := l.module.ExportedFunction(function).Call(context.Background(), args...)
	l.trapped = err != nil
	if len(results) == 0 {
		return 0
	}
	return results[0]
}

func (l *library) word(address uint32) uint32 {
	value, _ := l.module.Memory().ReadUint32Le(address)
	return value
}

func (l *library) run(function, release, text string, into proto.Message) error {
	memory := l.module.Memory()
	result := l.call("malloc", uint64(resultSize+len(text)+1))
	if result == 0 || !memory.WriteString(uint32(result+resultSize), text+"\x00") {
		return errExhausted
	}
	defer l.call("free", result)
	l.call(function, result, result+resultSize)
	if l.trapped {
		return errExhausted
	}
	defer l.call(release, result)

	if fault := l.word(uint32(result + resultError)); fault != 0 {
		return &grammarError{l.text(l.word(fault + errorMessage)), int(l.word(fault + errorCursor))}
	}
	data, ok := memory.Read(l.word(uint32(result+resultData)), l.word(uint32(result+resultLength)))
	if !ok || proto.Unmarshal(data, into) != nil {
		return errExhausted
	}
	return nil
}

// text reads a C string.
func (l *library) text(address uint32) string {
	rest, _ := l.module.Memory().Read(address, l.module.Memory().Size()-address)
	text, _, _ := bytes.Cut(rest, []byte{0})
	return string(text)
}
