// Package packagers knows package managers: which files their commands rewrite, which manifests a lock file follows,
// and how a lock file is made again.
package packagers

import (
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/spelling"
)

// A Packager is one package manager.
type Packager struct {
	verbs     string   // those that change dependencies; "-" stands for giving none
	manifests []string // names, or patterns for path.Match
	locks     []string // rewritten by the verbs, or with alwaysLocks by anything
	relock    string   // the command by which a person brings the locks in line with the manifests
	// alwaysLocks is set if the manager resolves dependencies before a build or a run too.
	alwaysLocks bool
	// Recipe is nil if cotenant cannot make this manager's lock file again.
	Recipe *Recipe
}

const nodeVerbs = "install i add uninstall remove rm un update up upgrade dedupe prune link unlink " +
	"pkg version audit init"

var packagers = map[string]*Packager{
	"npm": {
		verbs: nodeVerbs, manifests: []string{"package.json"},
		locks:  []string{"package-lock.json", "npm-shrinkwrap.json"},
		relock: "npm install --package-lock-only", Recipe: &npmRecipe,
	},
	"pnpm": {
		verbs: nodeVerbs, manifests: []string{"package.json", "pnpm-workspace.yaml"}, locks: []string{"pnpm-lock.yaml"},
		relock: "pnpm install --lockfile-only", Recipe: &pnpmRecipe,
	},
	"go": {
		verbs: "get mod work", manifests: []string{"go.mod", "go.work"}, locks: []string{"go.sum", "go.work.sum"},
		relock: "go mod tidy", Recipe: &goRecipe,
	},
	"cargo": {
		verbs: "add remove rm init", manifests: []string{"Cargo.toml"}, locks: []string{"Cargo.lock"},
		relock: "cargo update --workspace", alwaysLocks: true, Recipe: &cargoRecipe,
	},
	"uv": {
		verbs: "add remove version init", manifests: []string{"pyproject.toml"}, locks: []string{"uv.lock"},
		relock: "uv lock", alwaysLocks: true, Recipe: &uvRecipe,
	},
	"yarn": {
		verbs: nodeVerbs + " -", manifests: []string{"package.json"}, locks: []string{"yarn.lock"},
		relock: "yarn install",
	},
	"bun": {
		verbs: nodeVerbs, manifests: []string{"package.json"}, locks: []string{"bun.lock", "bun.lockb"},
		relock: "bun install",
	},
	"deno": {
		verbs: "add remove install", manifests: []string{"deno.json", "deno.jsonc", "package.json"},
		locks: []string{"deno.lock"}, relock: "deno install",
	},
	"poetry": {
		verbs: "add remove lock update install version", manifests: []string{"pyproject.toml"},
		locks: []string{"poetry.lock"}, relock: "poetry lock",
	},
	"pdm": {
		verbs: "add remove lock update install", manifests: []string{"pyproject.toml"}, locks: []string{"pdm.lock"},
		relock: "pdm lock --update-reuse",
	},
	"pipenv": {
		verbs: "install uninstall lock update", manifests: []string{"Pipfile"}, locks: []string{"Pipfile.lock"},
		relock: "pipenv lock",
	},
	"pip": {verbs: "install uninstall", manifests: []string{pythonRecord}}, // it changes nothing of the project's
	"bundle": {
		verbs: "add remove install update lock -", manifests: []string{"Gemfile"}, locks: []string{"Gemfile.lock"},
		relock: "bundle lock",
	},
	"composer": {
		verbs: "require remove update install", manifests: []string{"composer.json"}, locks: []string{"composer.lock"},
		relock: "composer update --lock",
	},
	"nix":    {manifests: []string{"flake.nix"}, locks: []string{"flake.lock"}, relock: "nix flake lock"},
	"mix":    {manifests: []string{"mix.exs"}, locks: []string{"mix.lock"}, relock: "mix deps.get"},
	"dart":   {manifests: []string{"pubspec.yaml"}, locks: []string{"pubspec.lock"}, relock: "dart pub get"},
	"pod":    {manifests: []string{"Podfile"}, locks: []string{"Podfile.lock"}, relock: "pod install"},
	"dotnet": {manifests: []string{"*.??proj"}, locks: []string{"packages.lock.json"}, relock: "dotnet restore"},
	"gradle": {
		manifests: []string{"build.gradle", "build.gradle.kts"}, locks: []string{"gradle.lockfile"},
		relock: "gradle dependencies --write-locks",
	},
}

// runners are verbs after which the words are a script's, and not the package manager's.
var runners = []string{"run", "run-script", "exec", "x", "dlx", "test", "start", "build", "tool", "--"}

// Rewrites returns the names of the files that a command line may rewrite, in whichever directory, or nil.
func Rewrites(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	// A version may follow the name, as in pip3.
	program := strings.TrimRight(spelling.Program(args[0]), "0123456789.")
	if program == "python" && len(args) > 2 && args[1] == "-m" {
		return Rewrites(args[2:])
	} else if program == "uv" && len(args) > 1 && args[1] == "pip" {
		return Rewrites(args[1:])
	}
	known, found := packagers[program]
	if !found {
		return nil
	}
	words := args[1:]
	if len(words) == 0 {
		words = []string{"-"}
	}
	// Options with values may come first, as in: npm --prefix web install
	if end := slices.IndexFunc(words, func(word string) bool { return slices.Contains(runners, word) }); end >= 0 {
		words = words[:end]
	}
	switch verbs := strings.Fields(known.verbs); {
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains(verbs, word) }):
		return slices.Concat(known.manifests, known.locks)
	case known.alwaysLocks:
		return known.locks
	}
	return nil
}

// Of returns the manager that keeps a lock file, or nil for any other file.
func Of(lock string) *Packager {
	name := path.Base(lock)
	for _, known := range packagers {
		if slices.Contains(known.locks, name) {
			return known
		}
	}
	return nil
}

// Relock returns the command that makes a lock file again, or "" for any other file.
func Relock(file string) string {
	if known := Of(file); known != nil {
		return known.relock
	}
	return ""
}

// HoldsDependencies reports whether a file or directory of this name is where a package manager installs.
func HoldsDependencies(name string) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", "vendor", "Pods", "site-packages",
		".yarn", ".bundle", ".direnv", ".terraform", ".pnp.cjs", ".pnp.loader.mjs":
		return true
	}
	return false
}
