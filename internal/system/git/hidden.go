package git

import (
	"bytes"
	"context"
	"os"
	"strings"
)

// hiddenChanges lists the changed files that git status overlooks: those marked assume-unchanged or skip-worktree.
func (r *Repo) hiddenChanges(ctx context.Context, pathspecs Pathspecs) ([]Entry, error) {
	listing, err := pathspecs.call(r, "ls-files", "-v", "--stage", "--sparse", "--full-name", "-z").Output(ctx)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for record := range bytes.SplitSeq(listing, []byte{0}) {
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
			return nil, err
		}
		if id != blob.ID {
			entries = append(entries, Entry{
				Path: path, Staged: '.', Unstaged: 'M', Head: blob, Index: blob, Skipped: fields[0] != "h",
			})
		}
	}
	return entries, nil
}
