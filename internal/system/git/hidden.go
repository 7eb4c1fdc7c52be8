package git

import (
	"bytes"
	"context"
	"os"
	"strings"
)

// hiddenChanges lists the changed files that git status overlooks: those marked assume-unchanged or skip-worktree.
// The same listing tells the submodules.
func (r *Repo) hiddenChanges(ctx context.Context, pathspecs Pathspecs) (entries []Entry, submodules []string, _ error) {
	listing, err := pathspecs.call(r, "ls-files", "-v", "--stage", "--sparse", "--full-name", "-z").Output(ctx)
	if err != nil {
		return nil, nil, err
	}
	for record := range bytes.SplitSeq(listing, []byte{0}) {
		if len(record) > 2 && bytes.HasPrefix(record[2:], []byte(ModeSubmodule)) {
			_, path, _ := strings.Cut(string(record), "\t")
			submodules = append(submodules, path)
		}
		if len(record) == 0 || !strings.ContainsRune("hSs", rune(record[0])) {
			continue
		}
		header, path, _ := strings.Cut(string(record), "\t")
		fields := strings.Fields(header)
		blob := Blob{fields[1], fields[2]}
		if info, err := os.Lstat(r.Abs(path)); err != nil || !info.Mode().IsRegular() || !blob.IsFile() {
			continue
		}
		id, err := r.HashFile(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		if id != blob.ID {
			entries = append(entries, Entry{
				Path: path, Staged: '.', Unstaged: 'M', Head: blob, Index: blob, Skipped: fields[0] != "h",
			})
		}
	}
	return entries, submodules, nil
}
