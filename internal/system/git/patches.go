package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
)

// WritePatch prints how two commits differ, as Patch shows it but without the contents of binary files.
// The first may be "".
func (r *Repo) WritePatch(ctx context.Context, from, to string, out io.Writer) error {
	from, err := r.TreeOrEmpty(ctx, from)
	if err != nil {
		return err
	}
	cmd, err := r.Git("-c", "core.quotePath=true", "diff-tree", "-r", "--patch", "--full-index",
		"--find-renames", "--ignore-submodules=none", from, to).Command(ctx)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = out, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git diff-tree failed (%w): %s", err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// Sizes returns the sizes of blobs, by id.
func (r *Repo) Sizes(ctx context.Context, blobs []Blob) (map[string]int64, error) {
	sizes, request := map[string]int64{}, requestFor(blobs)
	if request == nil {
		return sizes, nil
	}
	out, err := r.Git("cat-file", "--batch-check").Input(request).Output(ctx)
	for line := range bytes.Lines(out) {
		var id, kind string
		var size int64
		if _, err := fmt.Sscan(string(line), &id, &kind, &size); err != nil {
			return nil, fmt.Errorf("git cannot read object %s", bytes.TrimSpace(line))
		}
		sizes[id] = size
	}
	return sizes, err
}
