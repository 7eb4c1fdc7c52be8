package lines

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// Merge combines two changes to base as git would, and reports whether they merged cleanly.
func Merge(ctx context.Context, base, theirs, ours []byte) ([]byte, bool, error) {
	switch {
	case bytes.Equal(base, theirs) || bytes.Equal(theirs, ours):
		return ours, true, nil
	case bytes.Equal(base, ours):
		return theirs, true, nil
	case IsBinary(base) || IsBinary(theirs) || IsBinary(ours):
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
	merged, err := git.Anywhere(dir, "merge-file", "--stdout", "ours", "base", "theirs").Env(git.RepositoryVariables...).Output(ctx)
	var conflicts *git.Error
	if errors.As(err, &conflicts) && conflicts.Status > 0 && conflicts.Status < 128 {
		return nil, false, nil
	}
	return merged, err == nil, err
}

// MergeLedger merges an append-only file: their new entries, then ours.
// Entries that either side rotated out stay out. It fails only if both rewrote the same old entry.
func MergeLedger(ctx context.Context, base, theirs, ours []byte) ([]byte, bool, error) {
	base = ended(base)
	theirOld, theirNew := splitLedger(base, ended(theirs))
	ourOld, ourNew := splitLedger(base, ended(ours))
	old, clean, err := Merge(ctx, base, theirOld, ourOld)
	if !clean {
		return nil, false, err
	}
	// The same opening entries on both sides came by two routes, or are a new ledger's heading.
	same := 0
	for same < min(len(theirNew), len(ourNew)) && theirNew[same] == ourNew[same] {
		same++
	}
	if len(base) > 0 && same < min(len(theirNew), len(ourNew)) {
		same = 0
	}
	return slices.Concat(old, []byte(strings.Join(slices.Concat(theirNew, ourNew[same:]), ""))), true, nil
}

func ended(content []byte) []byte {
	switch {
	case len(content) == 0 || content[len(content)-1] == '\n':
		return content
	case bytes.Contains(content, []byte("\r\n")):
		return slices.Concat(content, []byte("\r\n"))
	}
	return slices.Concat(content, []byte("\n"))
}

// splitLedger separates what became of base from the entries added after it.
func splitLedger(base, content []byte) (old []byte, added []string) {
	if rest, ok := bytes.CutPrefix(content, base); ok {
		return base, Split(rest)
	}
	baseLines, all := Split(base), Split(content)
	hunks := Diff(baseLines, all)
	if last := hunks[len(hunks)-1]; last.OldEnd == len(baseLines) {
		return []byte(strings.Join(all[:last.NewStart], "")), all[last.NewStart:]
	}
	return content, nil
}

// FirstLost returns the number of the first line of old that next does not
// keep in its place, or 0 if next only appends. Line ends and a BOM may change.
func FirstLost(old, next []byte) int {
	if bytes.HasPrefix(next, ended(old)) {
		return 0
	}
	kept := Split(bytes.TrimPrefix(next, []byte(text.BOM)))
	for i, line := range Split(bytes.TrimPrefix(old, []byte(text.BOM))) {
		if i >= len(kept) || strings.TrimRight(kept[i], "\r\n") != strings.TrimRight(line, "\r\n") {
			return i + 1
		}
	}
	return 0
}
