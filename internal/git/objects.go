package git

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Change is one path's difference between two trees, or a tree and an index.
type Change struct {
	Path     string `json:"path"`
	Old      Blob   `json:"old"`
	New      Blob   `json:"new"`
	Unmerged bool   `json:"-"`
}

// ChangedPaths lists the changes' paths.
func ChangedPaths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

func parseRaw(fields []string) []Change {
	var changes []Change
	for i := 0; i+1 < len(fields); i++ {
		header := strings.Fields(fields[i])
		if len(header) != 5 || header[0][0] != ':' {
			continue
		}
		i++
		changes = append(changes, Change{
			Path: fields[i], Old: newBlob(header[0][1:], header[2]), New: newBlob(header[1], header[3]), Unmerged: header[4] == "U",
		})
	}
	return changes
}

// TreeOrEmpty returns commit, or the empty tree in place of "".
func (r *Repo) TreeOrEmpty(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return r.Git("hash-object", "-t", "tree", "--stdin").Line(ctx)
}

// Staged lists how the index differs from a commit, which is "" on an unborn branch.
func (r *Repo) Staged(ctx context.Context, commit string, pathspecs ...string) ([]Change, error) {
	base, err := r.TreeOrEmpty(ctx, commit)
	if err != nil {
		return nil, err
	}
	args := []string{"diff-index", "--cached", "--raw", "-z", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=none", base, "--"}
	fields, err := r.Git(append(args, pathspecs...)...).Globs().Fields(ctx)
	if err != nil && commit == "HEAD" {
		if head, headErr := r.Resolve(ctx, "HEAD"); head == "" && headErr == nil {
			return r.Staged(ctx, "", pathspecs...)
		}
	}
	return parseRaw(fields), err
}

// Diff lists how two commits or trees differ. The first may be "".
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	from, err := r.TreeOrEmpty(ctx, from)
	if err != nil {
		return nil, err
	}
	fields, err := r.Git("diff-tree", "-r", "--raw", "-z", "--no-renames", "--ignore-submodules=none", from, to).Fields(ctx)
	return parseRaw(fields), err
}

// RecentChanges lists the last few changes that commits made to path, newest first.
func (r *Repo) RecentChanges(ctx context.Context, commit, path string, limit int) ([]Change, error) {
	fields, err := r.Git("log", "-n", strconv.Itoa(limit), "--first-parent", "--format=", "--raw", "--no-abbrev", "--no-renames", "-z", commit, "--", path).Fields(ctx)
	return parseRaw(fields), err
}

// Unstaged lists the tracked files whose content on disk may differ from the index.
func (r *Repo) Unstaged(ctx context.Context) ([]string, error) {
	return r.Git("diff-files", "--name-only", "-z", "--ignore-submodules").Fields(ctx)
}

// BlobsAt looks paths up in a commit, which may be "".
func (r *Repo) BlobsAt(ctx context.Context, commit string, paths []string) (map[string]Blob, error) {
	blobs := map[string]Blob{}
	if commit == "" {
		return blobs, nil
	}
	for chunk := range slices.Chunk(paths, maxPathArguments) {
		records, err := r.Git(append([]string{"ls-tree", "-r", "-z", commit, "--"}, chunk...)...).Fields(ctx)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			header, path, _ := strings.Cut(record, "\t")
			if fields := strings.Fields(header); len(fields) == 3 {
				blobs[path] = Blob{fields[0], fields[2]}
			}
		}
	}
	return blobs, nil
}

// IndexBlobs returns the index's merged entries under paths, or all of them.
func (r *Repo) IndexBlobs(ctx context.Context, paths ...string) (map[string]Blob, error) {
	if len(paths) > maxPathArguments {
		paths = nil
	}
	records, err := r.Git(append([]string{"ls-files", "--stage", "-z", "--"}, paths...)...).Fields(ctx)
	blobs := make(map[string]Blob, len(records))
	for _, record := range records {
		header, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(header); len(fields) == 3 && fields[2] == "0" {
			blobs[path] = Blob{fields[0], fields[1]}
		}
	}
	return blobs, err
}

// SetEntries gives each path its New blob in the index.
func (r *Repo) SetEntries(ctx context.Context, changes []Change) error {
	var removals, additions []string // removals go first, so that a file can replace a directory
	for _, change := range changes {
		if change.New.Exists() {
			additions = append(additions, change.New.Mode+" "+change.New.ID+"\t"+change.Path)
		} else if change.Old.Exists() {
			removals = append(removals, "0 "+change.Old.ID+"\t"+change.Path)
		}
	}
	if len(removals)+len(additions) == 0 {
		return nil
	}
	return r.Git("update-index", "--replace", "-z", "--index-info").InputPaths(append(removals, additions...)).Run(ctx)
}

// AddFiles makes the index agree with the disk for exactly these files.
func (r *Repo) AddFiles(ctx context.Context, paths []string) error {
	return r.Git("update-index", "--add", "--remove", "--replace", "-z", "--stdin").InputPaths(paths).Run(ctx)
}

// Contents returns blobs as stored, by id, from one git process. The zero Blob's is nil.
func (r *Repo) Contents(ctx context.Context, blobs ...Blob) (map[string][]byte, error) {
	var request []byte
	for _, blob := range blobs {
		if blob.Exists() && blob.Mode != ModeSubmodule {
			request = append(request, blob.ID+"\n"...)
		}
	}
	contents := map[string][]byte{}
	if request == nil {
		return contents, nil
	}
	out, err := r.Git("cat-file", "--batch").Input(request).Output(ctx)
	for err == nil && len(out) > 0 {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		var id, kind string
		var size int
		if _, err := fmt.Sscan(string(header), &id, &kind, &size); err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cannot read object %s", header)
		}
		contents[id], out = rest[:size:size], rest[size+1:]
	}
	return contents, err
}

// CheckedOut returns a blob as git would write it to path, with line ends and filters applied.
func (r *Repo) CheckedOut(ctx context.Context, path string, blob Blob) ([]byte, error) {
	switch {
	case !blob.Exists() || blob.Mode == ModeSubmodule:
		return nil, nil
	case blob.Mode == ModeSymlink:
		return r.Git("cat-file", "blob", blob.ID).Output(ctx)
	}
	return r.Git("cat-file", "--filters", "--path="+path, blob.ID).Output(ctx)
}

// Store writes content as git add would for path. With path "" it is stored as it is.
func (r *Repo) Store(ctx context.Context, path string, content []byte) (string, error) {
	filters := "--no-filters"
	if path != "" {
		filters = "--path=" + path
	}
	return r.Git("hash-object", "-w", "--stdin", filters).Input(content).Line(ctx)
}

// Refresh records the stat data of entries that match the disk, so that git need not read them again.
func (r *Repo) Refresh(ctx context.Context) error {
	_, err := r.Git("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh").Holds(ctx)
	return err
}

// Hide marks index entries skip-worktree, so that git does not look at their files.
func (r *Repo) Hide(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.Git("update-index", "--skip-worktree", "-z", "--stdin").InputPaths(paths).Run(ctx)
}
