package private

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A kind is what an ignored file or directory is taken for.
type kind int

const (
	// own is a tool's working state, such as a cache or a log. Each tree has its own.
	own kind = iota
	// generated is code or build output. It is copied only if it cannot hold a neighbour's work.
	generated
	// data, such as .env or a database, is copied unless it is too large.
	data
	// dependencies are always copied.
	dependencies
	// linked is what try.share names.
	linked
)

func words(list string) git.PathSet { return git.NewPathSet(strings.Fields(list)) }

// These names are guesses, which at worst keep a file out of a private tree. safety.Rebuildable asks for evidence,
// as its mistake would lose a file. The lists are made only when a tree is filled, as every command pays for start-up.
var (
	ownNames = sync.OnceValue(func() git.PathSet {
		return words(`target obj _build .build coverage htmlcov reports test-results cache tmp temp log logs DerivedData
			.next .angular .turbo .nx .vite .gradle .tox .nox coverage.xml coverage.json coverage.txt junit.xml
			lcov.info .coverage .nyc_output .stack-work dist-newstyle result CMakeFiles .DS_Store`)
	})
	ownExtensions = sync.OnceValue(func() git.PathSet {
		return words(`.o .obj .d .pyc .pyo .tsbuildinfo .log .prof .gcda .gcno .lcov .pid .sock .swp .tmp .bak .orig`)
	})
	outputNames = sync.OnceValue(func() git.PathSet {
		return words(`build dist out output bin lib gen generated release site _site public
			.nuxt .output .svelte-kit .astro .dart_tool zig-out`)
	})
	// codeExtensions are those of sources, and of what compilers write.
	codeExtensions = sync.OnceValue(func() git.PathSet {
		return words(`.c .cc .cpp .cxx .h .hpp .cs .go .rs .java .kt .scala .swift .m
			.py .pyi .pyx .rb .php .ex .erl .hs .ml .dart .lua .zig
			.js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .css .map .wasm .node
			.o .a .lib .so .dylib .dll .exe .pyc .pyd .class .jar .war .beam .rlib .whl .test .out`)
	})
)

// kindOf sorts an ignored path of a repository, which is the shared one or its counterpart.
// The survey is made only of data and generated code.
func (c *checkout) kindOf(repo *git.Repo, file string) (kind, survey) {
	settings, whole, name := c.tree.w.Config.Try, path.Join(c.path, file), repo.Abs(file)
	info, err := os.Stat(name)
	base := path.Base(file)
	switch {
	case err != nil || settings.Private.MatchEntry(whole, info.IsDir()):
		return own, survey{}
	case settings.Share.MatchEntry(whole, info.IsDir()):
		return linked, survey{}
	case leadsInside(repo, name): // its copy leads to the private tree's file, whatever that holds
		return data, survey{}
	case holdsDependencies(repo, file):
		return dependencies, survey{}
	case !strings.HasPrefix(base, ".env") && isWorkingState(name, info):
		return own, survey{}
	}
	found := c.tree.survey(whole, name)
	switch {
	case found.hasWorktree:
		return own, survey{}
	case strings.HasPrefix(base, ".env"):
		return data, found
	case found.hasCode, outputNames()[base], safety.Rebuildable(repo.Root, file):
		return generated, found
	}
	return data, found
}

// leadsInside reports whether name is a link to something in a repository's working tree.
func leadsInside(repo *git.Repo, name string) bool {
	if !isLink(name) {
		return false
	}
	resolved, err := filepath.EvalSymlinks(name)
	_, inside := disk.Within(repo.Root, resolved)
	return err == nil && inside
}

func holdsDependencies(repo *git.Repo, file string) bool {
	name := repo.Abs(file)
	// Some of these directories are partly tracked, as .yarn is. In a tracked vendor, a program is build output.
	dir := path.Base(path.Dir(file))
	return packagers.HoldsDependencies(path.Base(file)) || dir == ".yarn" || dir == ".terraform" ||
		(dir == "vendor" || path.Base(file) == "deps") && safety.Rebuildable(repo.Root, file) ||
		has(name, "pyvenv.cfg", "conda-meta")
}

func has(dir string, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(entry string) bool { return disk.Exists(filepath.Join(dir, entry)) })
}

func isWorkingState(name string, info fs.FileInfo) bool {
	base := filepath.Base(name)
	return ownNames()[base] || !info.IsDir() && ownExtensions()[filepath.Ext(base)] ||
		strings.HasPrefix(base, "bazel-") || isCache(name) || isBuildDir(name)
}

func isBuildDir(name string) bool { return has(name, "CMakeCache.txt", "meson-private") }

// isCache reports whether a file or directory calls itself a cache, by its name or by the standard tag.
// uv tags an environment too, which may hold a build of the project.
func isCache(name string) bool {
	base := strings.ToLower(filepath.Base(name))
	dotCache := strings.HasPrefix(base, ".") && strings.HasSuffix(base, "cache")
	return base == "__pycache__" || dotCache || has(name, "CACHEDIR.TAG") && !has(name, "pyvenv.cfg")
}

// isScratch reports whether a path among the dependencies is where tools keep what they built from the project.
func isScratch(file string) bool {
	dir, name := path.Split(file)
	return name == "__pycache__" || name[0] == '.' && strings.HasSuffix(dir, "node_modules/") &&
		slices.Contains(scratchNames, name)
}

var scratchNames = []string{".cache", ".vite", ".vite-temp", ".vitest", ".tmp"}

// A survey is what a walk over some data or generated code found.
type survey struct {
	size        int64     // without the oversized files. The walk stops once this is past the limit.
	oversized   []string  // the files that are each past the limit
	newest      time.Time // when any of its files last changed
	hasCode     bool
	hasWorktree bool // a linked worktree, which holds somebody's uncommitted work
}

// dataLimit is how many bytes of data and generated code a tree takes.
func (t *Tree) dataLimit() int64 {
	all := int64(t.w.Config.Try.MaxMiB)
	return max(min(all, 1024), all/10) << 20
}

// survey walks the file or directory at name, which is whole from the tree's root.
func (t *Tree) survey(whole, name string) (found survey) {
	const leastSize = 4096 // what an entry costs, however small
	root, _ := filepath.EvalSymlinks(name)
	limit := t.dataLimit()
	// What cannot be read cannot be run or copied, so errors are passed over.
	_ = filepath.WalkDir(root, func(inner string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // as above
		}
		file := whole + filepath.ToSlash(inner[len(root):])
		if inner != root && !t.copies(file, entry.IsDir()) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			found.note(file, info, limit)
		}
		if found.size += leastSize; found.size > limit || found.hasWorktree {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func (s *survey) note(file string, info fs.FileInfo, limit int64) {
	if info.Size() > limit {
		s.oversized = append(s.oversized, file)
	} else {
		s.size += info.Size()
	}
	if written := disk.FingerprintOf(info).Written(); written.After(s.newest) {
		s.newest = written
	}
	s.hasCode = s.hasCode || snapshot.ModeOf(info) == git.ModeExecutable || codeExtensions()[path.Ext(file)]
	s.hasWorktree = s.hasWorktree || info.Name() == ".git"
}
