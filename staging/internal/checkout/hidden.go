package checkout

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A file that git calls unchanged can hold what no commit has, such as a notebook's stripped outputs.

// hidesContent reports whether checking the old commit out again might not give back an untouched file.
func (m *mover) hidesContent(ctx context.Context, file *incomingFile) bool {
	if !file.filtered && !file.now.Oversized() {
		return false
	}
	if file.filtered {
		base, err := m.w.Repo.CheckedOut(ctx, file.Path, file.Old)
		return err != nil || !bytes.Equal(base, file.now.Content)
	}
	if filter := m.w.Repo.Attribute(ctx, file.Path, "filter"); filter != "" && filter != "lfs" {
		return true // only git-lfs is known to drop nothing
	}
	// git status did not look at a file that is marked assume-unchanged.
	id, err := m.w.Repo.Git("hash-object", "--", m.w.Repo.Abs(file.Path)).Line(ctx)
	return err != nil || id != file.Old.ID
}

// copyHidden keeps the files that hide content, which are replaced like any untouched file.
func (m *mover) copyHidden(ctx context.Context) error {
	if len(m.hiding) == 0 {
		return nil
	}
	if err := recorder.PreserveOnDisk(ctx, m.w, m.hiding, "before a "+m.What+" replaced it"); err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	m.w.Console.Note("%s held content that git does not see, so a copy was kept: cotenant backup list %s",
		text.Some(m.w.Paths.AllTyped(m.hiding), 5), m.w.Paths.Arguments(m.hiding[0]))
	return nil
}
