package merge

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/git"
)

// ByLines merges as git would.
func ByLines(ctx context.Context, sides Sides) ([]byte, bool, error) {
	base, theirs, ours := sides.Base, sides.Theirs, sides.Ours
	switch {
	case bytes.Equal(base, theirs) || bytes.Equal(theirs, ours):
		return ours, true, nil
	case bytes.Equal(base, ours):
		return theirs, true, nil
	case lines.IsBinary(base) || lines.IsBinary(theirs) || lines.IsBinary(ours):
		return nil, false, nil
	}
	dir, err := os.MkdirTemp("", "cotenant-merge-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	for name, content := range map[string][]byte{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, false, err
		}
	}
	call := git.Anywhere(dir, "merge-file", "--stdout", "ours", "base", "theirs")
	merged, err := call.Env(git.RepositoryVariables...).Output(ctx)
	var conflicts *git.Error
	if errors.As(err, &conflicts) && conflicts.Status > 0 && conflicts.Status < 128 {
		return nil, false, nil
	}
	return merged, err == nil, err
}
