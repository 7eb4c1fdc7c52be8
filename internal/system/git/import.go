package git

import (
	"bytes"
	"context"
	"fmt"
	"strings"
)

// An Import is a commit to make again on another parent.
type Import struct {
	Commit   *RawCommit
	Changes  []Change
	Contents map[string][]byte // by path, in place of a change's new blob
}

// Import makes a chain of unsigned commits on top of parent, and returns the last. No ref is left behind.
func (r *Repo) Import(ctx context.Context, parent string, imports []Import) (string, error) {
	committer, err := r.Git("var", "GIT_COMMITTER_IDENT").Line(ctx)
	if err != nil {
		return "", err
	}
	return r.importAs(ctx, committer, parent, imports)
}

// Apply returns a commit whose tree is parent's with some changes. parent may be "". The same input gives the
// same commit, and its cost does not grow with the tree.
func (r *Repo) Apply(ctx context.Context, parent string, changes []Change) (string, error) {
	if len(changes) == 0 && parent != "" {
		return parent, nil
	}
	const nobody = "cotenant <> 0 +0000"
	return r.importAs(ctx, nobody, parent, []Import{{Commit: &RawCommit{Author: nobody}, Changes: changes}})
}

// Patch shows changes to a commit, which may be "", as git apply takes them. With stat it only counts their lines.
func (r *Repo) Patch(ctx context.Context, parent string, changes []Change, stat bool) ([]byte, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	commit, err := r.Apply(ctx, parent, changes)
	if err != nil {
		return nil, err
	}
	format := "--binary"
	if stat {
		format = "--stat"
	}
	return r.Git("-c", "core.quotePath=false", "diff-tree", "-r", "--root", "--no-commit-id",
		"--find-renames", "--ignore-submodules=none", format, commit).Output(ctx)
}

func (r *Repo) importAs(ctx context.Context, committer, parent string, imports []Import) (string, error) {
	const ref = "refs/cotenant/import"
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "reset %s\n", ref)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for _, next := range imports {
		fmt.Fprintf(&stream, "commit %s\nmark :1\nauthor %s\ncommitter %s\n", ref, next.Commit.Author, committer)
		if next.Commit.Encoding != "" {
			fmt.Fprintf(&stream, "encoding %s\n", next.Commit.Encoding)
		}
		fmt.Fprintf(&stream, "data %d\n%s\n", len(next.Commit.Message), next.Commit.Message)
		for _, change := range next.Changes { // removals go first, so that a file can take a directory's place
			if !change.New.Exists() {
				fmt.Fprintf(&stream, "D %s\n", quotePath(change.Path))
			}
		}
		for _, change := range next.Changes {
			if content, inline := next.Contents[change.Path]; inline {
				fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n",
					change.New.Mode, quotePath(change.Path), len(content), content)
			} else if change.New.Exists() {
				fmt.Fprintf(&stream, "M %s %s %s\n", change.New.Mode, change.New.ID, quotePath(change.Path))
			}
		}
		stream.WriteByte('\n')
	}
	// Resetting the branch to nothing keeps fast-import from writing a ref.
	fmt.Fprintf(&stream, "get-mark :1\nreset %s\n\ndone\n", ref)
	return r.Git("-c", "core.ignoreCase=false", "fast-import", "--quiet", "--done", "--date-format=raw-permissive").
		Input(stream.Bytes()).Line(ctx)
}

func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}
