package git

import (
	"os"
	"path/filepath"
	"strings"
)

// git can compare, merge and convert only what is an object. A query makes its objects in a scratch directory, so that
// no uncommitted content stays behind in the repository, where no purge would know it.

// WithScratchObjects returns the same repository, whose new objects go to an empty directory.
// Nothing that outlasts the directory may refer to them.
func (r *Repo) WithScratchObjects(dir string) *Repo {
	changed := *r
	changed.scratchObjects = dir
	return &changed
}

// ForQuery is WithScratchObjects in a temporary directory, which end removes.
func (r *Repo) ForQuery() (_ *Repo, end func(), err error) {
	if r.Outside || r.scratchObjects != "" {
		return r, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "cotenant-objects-")
	if err != nil {
		if dir, err = os.MkdirTemp(r.Dir, "cotenant-objects-"); err != nil {
			return nil, nil, err
		}
	}
	return r.WithScratchObjects(dir), func() { _ = os.RemoveAll(dir) }, nil
}

// ObjectDirs lists the directories of the repository's objects, its own first.
func (r *Repo) ObjectDirs() []string {
	dirs := []string{filepath.Join(r.CommonDir, "objects")}
	if r.scratchObjects != "" {
		dirs = append(dirs, r.scratchObjects)
	}
	return dirs
}

// scratchEnv returns the variables that send git's new objects to the scratch directory, if there is one.
func (r *Repo) scratchEnv() []string {
	const own, borrowed = "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"
	if r.scratchObjects == "" {
		return nil
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`) // a path may hold the list's separator
	var dirs []string
	for _, dir := range []string{r.ObjectDirs()[0], os.Getenv(own)} {
		if dir != "" {
			dirs = append(dirs, `"`+quote.Replace(dir)+`"`)
		}
	}
	if inherited := os.Getenv(borrowed); inherited != "" {
		dirs = append(dirs, inherited)
	}
	return []string{own + "=" + r.scratchObjects, borrowed + "=" + strings.Join(dirs, string(os.PathListSeparator))}
}
