package private

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// pnpm "injects" a file: dependency, and a workspace package if asked to: it installs hard links to the package's
// sources. So a neighbour's edit is in the shared node_modules at once, and a private tree must not copy it from there.

// pnpmRecord is what pnpm says of an installation. Its paths start at the directory that has the node_modules.
type pnpmRecord struct {
	Store    string              `yaml:"storeDir"`
	Injected map[string][]string `yaml:"injectedDeps"` // where each source directory is installed
}

// injections has the source of each injected package, by where it is installed. Both are from the tree's root.
type injections map[string]string

// findInjected finds the injected packages whose sources are in the tree, and notes pnpm's stores in use.
func (c *checkout) findInjected(wanted placements) (injections, error) {
	t, found := c.tree, injections{}
	for file, placed := range wanted {
		if placed.kind != dependencies || path.Base(file) != "node_modules" {
			continue
		}
		c.findNodeCopies(file, found)
		name := path.Join(c.path, file, ".modules.yaml")
		content, _ := os.ReadFile(t.w.Repo.Abs(name)) // other package managers leave none
		var record pnpmRecord
		if err := yaml.Unmarshal(content, &record); err != nil {
			return nil, fmt.Errorf("read %s, which pnpm install makes again: %w", t.w.Paths.Shown(name), err)
		}
		if record.Store != "" { // its last part is the version of the store's format
			t.pnpmStores = append(t.pnpmStores, t.paths.rewrite(filepath.Dir(record.Store)))
		}
		base := c.shared.Abs(path.Dir(file))
		for source, targets := range record.Injected {
			source, inside := disk.Within(t.w.Repo.Root, disk.From(base, source))
			for _, target := range targets {
				if target, below := disk.Within(t.w.Repo.Root, disk.From(base, target)); inside && below {
					found[target] = source
				}
			}
		}
	}
	return found, nil
}

// leaving returns a choice like choose, which leaves the injected packages' own files to inject.
func (in injections) leaving(choose func(string, bool) replica.Choice) func(string, bool) replica.Choice {
	if len(in) == 0 {
		return choose
	}
	return func(file string, isDir bool) replica.Choice {
		if _, injected := in[path.Dir(file)]; injected && path.Base(file) != "node_modules" {
			return replica.Leave
		}
		return choose(file, isDir)
	}
}

// inject fills the injected packages among some copied roots from the tree's own sources.
func (t *Tree) inject(ctx context.Context, manifest *replica.Manifest, in injections, copied []replica.Root) error {
	var roots []replica.Root
	for target, source := range in {
		from, to := t.Repo().Abs(source), t.Repo().Abs(target)
		holdsIt := func(root replica.Root) bool {
			_, inside := disk.Within(root.To, to)
			return inside
		}
		if slices.ContainsFunc(copied, holdsIt) && t.top.isReachable(target) && t.copies(target, true) {
			roots = append(roots, replica.Root{Name: target, From: from, To: to})
		}
	}
	_, err := t.copy(ctx, manifest, roots, func(file string, _ bool) replica.Choice {
		if name := path.Base(file); name == "node_modules" || name == ".git" {
			return replica.Leave
		}
		return replica.Copy
	})
	return err
}

// pnpmVariables returns pnpm's settings for a command in the tree.
func (t *Tree) pnpmVariables() (variables []string) {
	// By default it installs hard links to its store, as it did in the checkout. A write to one would reach all.
	settings := []string{"package_import_method=clone-or-copy"}
	// It has a store for each volume, and refuses packages from any but its own. The tree may be on another volume.
	if stores := slices.Compact(slices.Clone(t.pnpmStores)); len(stores) == 1 {
		settings = append(settings, "store_dir="+stores[0])
	}
	inUse := len(t.pnpmStores) > 0 || disk.Exists(t.Repo().Abs("pnpm-lock.yaml"))
	for _, setting := range settings {
		variables = append(variables, "pnpm_config_"+setting)
		if inUse { // the spelling of pnpm 10, which npm warns about
			variables = append(variables, "npm_config_"+setting)
		}
	}
	return variables
}
