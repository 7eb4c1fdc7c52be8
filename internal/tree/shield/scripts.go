package shield

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// ChainedName is where the nth hook whose place ours took is kept, counting from 1.
func ChainedName(hook string, n int) string {
	if n == 1 {
		return hook + ".chained"
	}
	return fmt.Sprintf("%s.chained.%d", hook, n)
}

// Chained lists the hooks whose place ours took, oldest first.
func Chained(hook string) []string {
	var paths []string
	for n := 1; n <= 9; n++ {
		if disk.Exists(ChainedName(hook, n)) {
			paths = append(paths, ChainedName(hook, n))
		}
	}
	return paths
}

// ShimMark is the line that tells our hook scripts from others.
const ShimMark = "# cotenant hook shim, version 1. Remove it with: cotenant uninstall"

// IsShim reports whether a hook script is ours.
func IsShim(script []byte) bool { return bytes.HasPrefix(script, []byte("#!/bin/sh\n"+ShimMark+"\n")) }

// ReadHook returns an executable hook's script, or its start if it is a large program.
func ReadHook(path string) ([]byte, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && runtime.GOOS != "windows" {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, true
	}
	defer file.Close()
	script, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return script, true
}

// IsHusky reports whether a hooks directory is the one that husky generates.
func IsHusky(dir string) bool {
	return filepath.Base(dir) == "_" && disk.Exists(filepath.Join(dir, "h"))
}
