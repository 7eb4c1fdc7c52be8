package private

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A kind is what an ignored file or directory is taken for.
type kind int

const (
	// output was built from somebody's code, so each tree has its own.
	output kind = iota
	// data, such as .env or a folder of fixtures, is shared by a link.
	data
	// dependencies are shared entry by entry, as some of their entries lead back into the project.
	dependencies
)

func words(list string) git.PathSet { return git.NewPathSet(strings.Fields(list)) }

// The lists are made only when a tree is filled, as every command pays for start-up.
var (
	outputNames = sync.OnceValue(func() git.PathSet {
		return words(`build _build .build dist out output target bin obj lib gen generated coverage htmlcov reports
			test-results cache release tmp temp log logs site _site public DerivedData .next .nuxt .output .svelte-kit
			.astro .angular .turbo .nx .vite .gradle .tox .nox coverage.xml coverage.json coverage.txt junit.xml
			lcov.info .coverage .nyc_output .dart_tool .stack-work dist-newstyle zig-out result CMakeFiles .DS_Store`)
	})
	// codeExtensions are those of sources, and of what compilers and tests write.
	codeExtensions = sync.OnceValue(func() git.PathSet {
		return words(`.c .cc .cpp .cxx .h .hpp .cs .go .rs .java .kt .scala .swift .m
			.py .pyi .pyx .rb .php .ex .erl .hs .ml .dart .lua .zig
			.js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .css .map .wasm .node .tsbuildinfo
			.o .obj .d .a .lib .so .dylib .dll .exe .pyc .pyo .pyd .class .jar .war .beam .rlib .whl .test
			.out .log .prof .gcda .gcno .lcov .pid .sock .swp .tmp .bak .orig`)
	})
)

// kindOf sorts an ignored path of a repository, which is the shared one or its counterpart.
func (c *checkout) kindOf(repo *git.Repo, file string) kind {
	settings, whole, name := c.tree.w.Config.Try, path.Join(c.path, file), repo.Abs(file)
	info, err := os.Stat(name)
	base := path.Base(file)
	switch {
	case err != nil || settings.Private.MatchEntry(whole, info.IsDir()):
		return output
	case packagers.HoldsDependencies(base) || disk.Exists(filepath.Join(name, "pyvenv.cfg")):
		return dependencies
	case settings.Share.MatchEntry(whole, info.IsDir()), disk.Exists(filepath.Join(name, "conda-meta")),
		strings.HasPrefix(base, ".env"):
		return data
	case outputNames()[base], strings.HasPrefix(base, "bazel-"), strings.HasPrefix(base, "cmake-build"),
		isCache(name), holdsCode(name):
		return output
	}
	return data
}

// holdsCode reports whether a file is a source or a program.
// For a directory it looks for one among the first few hundred entries.
func holdsCode(name string) bool {
	const mostEntries = 300
	found, seen := false, 0
	root, _ := filepath.EvalSymlinks(name)
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read cannot be run
		if err == nil && !entry.IsDir() {
			info, statErr := entry.Info()
			executable := statErr == nil && snapshot.ModeOf(info) == git.ModeExecutable
			found = executable || codeExtensions()[filepath.Ext(entry.Name())]
		}
		seen++
		if found || seen > mostEntries {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isCache reports whether a file or directory calls itself a cache, by its name or by the standard tag.
func isCache(name string) bool {
	base := strings.ToLower(filepath.Base(name))
	dotCache := strings.HasPrefix(base, ".") && strings.HasSuffix(base, "cache")
	return base == "__pycache__" || dotCache || disk.Exists(filepath.Join(name, "CACHEDIR.TAG"))
}
