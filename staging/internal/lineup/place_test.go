package lineup

import (
	"testing"

	"github.com/cotenant/cotenant/internal/workspace"
)

// A commit may land, and remove its lock file, just after it was seen to be running.
func TestACommitThatHasJustLeftIsNotOverdue(t *testing.T) {
	p := New(&workspace.Workspace{StateDir: t.TempDir()}, "main", nil)
	if p.isOverdue(entry{ID: "gone", Allowed: leastAllowed}) {
		t.Error("it would be said that its hooks have not ended")
	}
}
