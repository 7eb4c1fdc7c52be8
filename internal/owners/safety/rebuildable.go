package safety

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A name is a guess, so a directory counts as rebuildable on evidence: a file that its tool leaves in it,
// or beside it the manifest of a tool that makes it and clears it. Whatever is not recognised is copied.

// reservedNames are used by one tool each, and by no person.
var reservedNames = []string{
	"node_modules", "site-packages", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
}

// madeFrom maps a directory's name to the manifests, any of which beside it shows that a tool makes it.
var madeFrom = sync.OnceValue(func() map[string][]string {
	const gradle = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts"
	table := map[string][]string{}
	for _, row := range [][2]string{
		{".next .nuxt .output .svelte-kit .astro .angular .turbo", "package.json"},
		{".nx .vite .parcel-cache .nyc_output .docusaurus storybook-static .pnpm-store jspm_packages", "package.json"},
		{"bower_components", "bower.json"},
		{"htmlcov .tox .nox .eggs", "pyproject.toml setup.py tox.ini noxfile.py"},
		{"vendor", "go.mod composer.json Cargo.toml"},
		{"target", "Cargo.toml pom.xml build.sbt project.clj"},
		{"build .gradle .cxx", gradle},
		{"build .dart_tool", "pubspec.yaml"},
		{"_build deps", "mix.exs rebar.config"},
		{"_build", "dune-project conf.py"},
		{"bin obj", "*.csproj *.fsproj *.vbproj"},
		{".build", "Package.swift"},
		{"Pods", "Podfile"},
		{".stack-work dist-newstyle", "*.cabal stack.yaml cabal.project"},
		{".zig-cache zig-cache zig-out", "build.zig"},
		{".direnv", ".envrc"},
		{"elm-stuff", "elm.json"},
	} {
		for name := range strings.FieldsSeq(row[0]) {
			table[name] = append(table[name], strings.Fields(row[1])...)
		}
	}
	return table
})

// usualOutput lists the names that scripts tend to build into. No manifest says that one does, and people keep
// signing keys there too, so such a directory is copied like any data.
var usualOutput = []string{"dist", "build", "coverage"}

// isOutputOfPackage reports whether a directory has such a name, and lies beside a package's manifest.
// That is a guess. It may spare a notice or a refusal, and never a copy for which there is room.
func isOutputOfPackage(dir string) bool {
	manifests := []string{"package.json", "pyproject.toml", "setup.py"}
	return slices.Contains(usualOutput, filepath.Base(dir)) && slices.ContainsFunc(manifests, onDiskIn(filepath.Dir(dir)))
}

// inUsualOutput reports whether a path is such a directory or lies in one. The path need not exist.
func (n *Net) inUsualOutput(path string) bool {
	for dir := n.w.Repo.Abs(path); len(dir) > len(n.w.Repo.Root); dir = filepath.Dir(dir) {
		if isOutputOfPackage(dir) {
			return true
		}
	}
	return false
}

// madeInside maps a directory to its parent's name, for tools that keep settings or state beside their downloads.
var madeInside = map[string]string{
	"providers": ".terraform", "bundle": "vendor", "unplugged": ".yarn", "cache": ".yarn",
}

// compiledFrom maps the extension of a compiler's output to those of its source.
var compiledFrom = map[string][]string{
	".o": {".c", ".cc", ".cpp", ".cxx", ".S", ".s", ".m"}, ".pyc": {".py"}, ".class": {".java"}, ".elc": {".el"},
}

// marks are the entries by which a directory says what it is.
var marks = []string{"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-private"}

// isMarked reports whether a directory says itself that it is a cache, an environment or a build directory.
func isMarked(dir string, has func(entry string) bool) bool {
	// A build or an environment can also be made in the project's own directory.
	isProject := func() bool {
		if has("pyvenv.cfg") && holdsMoreThanEnvironment(dir) {
			return true
		}
		return slices.ContainsFunc([]string{".git", "CMakeLists.txt", "pyproject.toml", "requirements.txt"}, has)
	}
	for _, mark := range marks {
		if !has(mark) || isProject() {
			continue
		}
		if mark != "CACHEDIR.TAG" {
			return true
		}
		tag, _ := os.Lstat(filepath.Join(dir, mark))
		if tag != nil && tag.Mode().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(dir, mark)) // without its signature the tag does not count
			return bytes.HasPrefix(content, []byte("Signature: 8a477f597d28d172789f06886806bc55"))
		}
	}
	return false
}

// holdsMoreThanEnvironment reports whether a Python environment has other entries than its tools make,
// such as notes beside it or the checkouts that pip puts in src.
func holdsMoreThanEnvironment(dir string) bool {
	own := strings.Fields(`pyvenv.cfg bin lib lib64 include share etc man Scripts Lib Include
		.gitignore .lock CACHEDIR.TAG .DS_Store`)
	entries, _ := os.ReadDir(dir) // what cannot be read shows nothing
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !slices.Contains(own, entry.Name()) })
}

func onDiskIn(dir string) func(entry string) bool {
	return func(entry string) bool { return disk.Exists(filepath.Join(dir, entry)) }
}

// hasMaker reports whether a directory has the name that a tool gives it, with that tool's manifest beside it.
func hasMaker(dir string) bool {
	parent, name := filepath.Dir(dir), filepath.Base(dir)
	if slices.Contains(reservedNames, name) || madeInside[name] == filepath.Base(parent) {
		return true
	}
	return slices.ContainsFunc(madeFrom()[name], func(manifest string) bool {
		extension, anyName := strings.CutPrefix(manifest, "*")
		if !anyName {
			return disk.Exists(filepath.Join(parent, manifest))
		}
		entries, _ := os.ReadDir(parent) // what cannot be read shows nothing
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return filepath.Ext(entry.Name()) == extension
		})
	})
}

// isCompiled reports whether a file is a compiler's output, with its source beside it.
func isCompiled(file string) bool {
	extension := filepath.Ext(file)
	return slices.ContainsFunc(compiledFrom[extension], func(source string) bool {
		return disk.Exists(strings.TrimSuffix(file, extension) + source)
	})
}

// Rebuildable reports whether a file or a directory below root is, or lies in, dependencies, build output or a cache,
// which may be deleted to mend a full disk. It does not ask whether git ignores it.
func Rebuildable(root, path string) bool {
	file := filepath.Join(root, filepath.FromSlash(path))
	for dir := file; len(dir) > len(root); dir = filepath.Dir(dir) {
		if disk.Exists(filepath.Join(dir, ".git")) {
			break
		}
		recognised := hasMaker(dir) || isMarked(dir, onDiskIn(dir)) || isOutputOfPackage(dir)
		if recognised && disk.IsDir(dir) {
			return true
		}
	}
	return isCompiled(file)
}
