package git

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// Attribute returns one of a path's attributes: "set", "unset" or the assigned value, and "" if it is unspecified.
func (r *Repo) Attribute(ctx context.Context, path, name string) string {
	fields, err := r.Git("check-attr", "-z", "--stdin", name).askFields(ctx, path+"\x00", 3)
	if err != nil || fields[2] == "unspecified" { // outside a repository, no path has attributes
		return ""
	}
	return fields[2]
}

// MayHaveAttributes reports whether any attributes file of the repository applies to a path, without starting git.
func (r *Repo) MayHaveAttributes(file string) bool {
	for dir := file; dir != "." && !r.Outside; {
		if dir = path.Dir(dir); disk.Exists(r.Abs(dir + "/.gitattributes")) {
			return true
		}
	}
	return !r.Outside && disk.Exists(filepath.Join(r.CommonDir, "info", "attributes"))
}

// HasMergeDriver reports whether git merges a path in another way than by lines.
func (r *Repo) HasMergeDriver(ctx context.Context, path string) bool {
	name := r.Attribute(ctx, path, "merge")
	if name == "set" || name == "text" || r.Outside {
		return false
	}
	settings, _ := r.Settings(ctx) // then only the drivers that git has built in are known
	name = cmp.Or(name, settings.Get("merge.default"))
	return name == "unset" || name == "binary" || name == "union" || settings.Get("merge."+name+".driver") != ""
}

// MergeAsGit has git merge three contents of a path, with the path's merge driver.
// theirs takes the place of the upstream in a rebase.
func (r *Repo) MergeAsGit(
	ctx context.Context, path string, base, theirs, ours []byte,
) (merged []byte, clean bool, err error) {
	r, end, err := r.ForQuery()
	if err != nil {
		return nil, false, err
	}
	defer end()
	var commits []string
	for _, content := range [][]byte{base, theirs, ours} {
		parent := ""
		if len(commits) > 0 {
			parent = commits[0]
		}
		id, err := r.Store(ctx, "", content)
		if err == nil {
			id, err = r.Apply(ctx, parent, []Change{{Path: path, New: Blob{ModeFile, id}}})
		}
		if err != nil {
			return nil, false, err
		}
		commits = append(commits, id)
	}
	tree, _, clean, err := r.MergeCommits(ctx, commits[1], commits[2])
	if !clean {
		return nil, false, err
	}
	merged, err = r.Git("cat-file", "blob", tree+":"+path).Output(ctx)
	return merged, err == nil, err
}
