package private

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// The checkout's packages were installed for its manifests and lock files as they are on disk. A package that only an
// uncommitted change there asks for is left out of a tree that lacks the change, as code that imports it would pass.

// omitOthersPackages leaves those packages out, and what neighbours have done to the packages without a manifest.
func (c *checkout) omitOthersPackages(ctx context.Context, wanted placements, shared *git.Status) error {
	found := declarations{compared: map[string]*packagers.Difference{}}
	found.changed = git.Paths(lists.Filter(shared.Entries, func(entry git.Entry) bool {
		return !entry.Ignored && packagers.LanguageOf(entry.Path) != "" && !c.holdsAsOnDisk(entry.Path)
	}))
	found.read = sync.OnceValues(func() ([]packagers.Versions, error) {
		return c.readDeclarations(ctx, shared.Head, found.changed)
	})
	var roots []string
	for _, root := range slices.Sorted(maps.Keys(wanted)) {
		if wanted[root].kind == dependencies {
			roots = append(roots, root)
		}
	}
	if len(roots) == 0 {
		return nil
	}
	c.installs = c.workspace().Journal.Installs()
	for _, call := range c.workspace().Journal.Calls() { // one call may both install and try
		c.installs = append(c.installs, journal.Install{Writer: call.Writer, Requests: call.Requests})
	}
	for _, root := range roots {
		if err := c.fitInstallation(root, wanted, found); err != nil {
			return err
		}
		if err := c.omitUnnamed(root, roots, found); err != nil {
			return err
		}
	}
	c.omitOthersEdits(roots)
	return nil
}

// readDeclarations reads the tree's manifests and lock files, and the changed ones. The others are the same everywhere.
func (c *checkout) readDeclarations(ctx context.Context, head string, changed []string) ([]packagers.Versions, error) {
	own, ownErr := c.repo.IndexBlobs(ctx)
	committed, err := c.shared.BlobsAt(ctx, head, changed)
	if err := cmp.Or(ownErr, err); err != nil {
		return nil, err
	}
	maps.DeleteFunc(own, func(file string, blob git.Blob) bool { return !blob.IsFile() || packagers.LanguageOf(file) == "" })
	contents, err := c.repo.Contents(ctx, slices.AppendSeq(slices.Collect(maps.Values(own)), maps.Values(committed))...)
	if err != nil {
		return nil, err
	}
	var files []packagers.Versions
	for _, file := range lists.Distinct(slices.AppendSeq(slices.Clone(changed), maps.Keys(own))) {
		content := contents[own[file].ID]
		versions := packagers.Versions{Path: file, Wanted: content, OnDisk: content, Committed: content}
		if slices.Contains(changed, file) {
			versions.Committed = contents[committed[file].ID]
			if versions.OnDisk, err = os.ReadFile(c.shared.Abs(file)); err != nil && !disk.Absent(err) {
				return nil, err
			}
		}
		files = append(files, versions)
	}
	return files, nil
}

// declarations are a checkout's manifests and lock files.
type declarations struct {
	read    func() ([]packagers.Versions, error)
	changed []string // those with an uncommitted change that the tree lacks
	// compared has a result for each project, by its first file and their number. A workspace has many installations.
	compared map[string]*packagers.Difference
}

func (c *checkout) fitInstallation(root string, wanted placements, all declarations) error {
	if len(all.changed) == 0 {
		return nil
	}
	files, err := all.read()
	if err != nil {
		return err
	}
	language, list := c.installationAt(root)
	files = followedBy(path.Dir(root), language, files)
	found := misfit{install: c.installCommand(root, files)}
	for _, file := range files {
		if slices.Contains(all.changed, file.Path) {
			found.changed = append(found.changed, path.Join(c.path, file.Path))
		}
	}
	if len(found.changed) == 0 {
		return nil
	}
	project := fmt.Sprint(len(files), files[0].Path)
	if all.compared[project] == nil {
		all.compared[project] = packagers.Compare(files)
	}
	difference := all.compared[project]
	if difference.Adds() && list == nil { // its packages are loaded through one map, which cannot be cut
		delete(wanted, root)
		found.lacking = []string{path.Join(c.path, root)}
	} else if difference.Adds() {
		for _, surplus := range difference.Surplus(list(os.DirFS(c.shared.Root), root), c.isIsolated(root)) {
			found.lacking = append(found.lacking, surplus.Name)
			if err := c.omitPackage(language, surplus.Dir); err != nil {
				return err
			}
		}
	}
	if found.lacking = lists.Distinct(found.lacking); len(found.lacking) > 0 || difference.Removes() {
		c.tree.misfits = append(c.tree.misfits, found)
	}
	return nil
}

// installationAt tells whose packages some dependencies are. list is nil if they cannot be told apart.
func (c *checkout) installationAt(root string) (_ packagers.Language, list func(fs.FS, string) []packagers.Installed) {
	switch name := c.shared.Abs(root); {
	case path.Base(root) == "node_modules":
		return packagers.Node, packagers.NodePackages
	case has(name, "pyvenv.cfg", "conda-meta"):
		return packagers.Python, packagers.PythonPackages
	case path.Base(root) == ".pnp.cjs":
		return packagers.Node, nil
	case has(name, "composer/installed.json"):
		return packagers.PHP, nil
	}
	return "", nil
}

// isIsolated reports whether a node_modules has links into a store, its own or that of the workspace above it.
func (c *checkout) isIsolated(modules string) bool {
	for dir := modules; dir != "."; {
		dir = path.Dir(dir)
		if has(c.shared.Abs(path.Join(dir, "node_modules")), packagers.NodeStores...) {
			return true
		}
	}
	return false
}

// followedBy picks what the packages in a directory may be installed from: the manifests in, below and above it, and
// the nearest lock file. A project that has a lock file of its own has its own packages too.
func followedBy(dir string, language packagers.Language, files []packagers.Versions) []packagers.Versions {
	files = lists.Filter(files, func(file packagers.Versions) bool { return packagers.LanguageOf(file.Path) == language })
	locked := git.PathSet{}
	for _, file := range files {
		if packagers.Of(file.Path) != nil {
			locked[path.Dir(file.Path)] = true
		}
	}
	projectOf := func(dir string) string {
		for dir != "." && !locked[dir] {
			dir = path.Dir(dir)
		}
		return dir
	}
	project := projectOf(dir)
	return lists.Filter(files, func(file packagers.Versions) bool {
		// An environment at the root often serves the projects below it.
		return projectOf(path.Dir(file.Path)) == project || language == packagers.Python && dir == "." && !locked["."]
	})
}

func (c *checkout) omit(file string) {
	if c.tree.omitted == nil {
		c.tree.omitted = git.PathSet{}
	}
	c.tree.omitted[path.Join(c.path, file)] = true
}

func (c *checkout) omitPackage(language packagers.Language, dir string) error {
	if language == packagers.Python {
		return c.omitPythonPackage(dir)
	}
	c.omit(dir)
	return nil
}

// omitPythonPackage leaves out a package's files, and the directories that only they fill: Python imports an empty one.
func (c *checkout) omitPythonPackage(metadata string) error {
	files, err := packagers.PythonFiles(os.DirFS(c.shared.Root), metadata)
	dirs := git.PathSet{}
	for _, file := range files {
		c.omit(file)
		for dir := path.Dir(file); strings.HasPrefix(dir, path.Dir(metadata)+"/"); dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(dirs))) { // each comes after those in it
		entries, _ := os.ReadDir(c.shared.Abs(dir)) // what cannot be read is not copied
		if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return c.tree.copies(path.Join(c.path, dir, entry.Name()), entry.IsDir())
		}) {
			c.omit(dir)
		}
	}
	return err
}

// withoutOthersOutput returns a choice like choose, which treats what tools have generated among the packages as
// generated code. omitted lists what it has left out for that reason.
func (c *checkout) withoutOthersOutput(
	choose func(string, bool) replica.Choice, othersBegan earliest,
) (_ func(string, bool) replica.Choice, omitted func() []string) {
	var mutex sync.Mutex
	var files []string
	return func(file string, isDir bool) replica.Choice {
		choice := choose(file, isDir)
		if choice != replica.Copy || isDir || !packagers.IsGeneratedAmongPackages(file) {
			return choice
		}
		began, err := othersBegan(".")
		info, _ := os.Lstat(c.tree.w.Repo.Abs(file))
		if err == nil && info != nil && disk.FingerprintOf(info).Written().Before(began) {
			return choice
		}
		mutex.Lock()
		defer mutex.Unlock()
		files = append(files, file)
		return replica.Omit
	}, func() []string { return files }
}
