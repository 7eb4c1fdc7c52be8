package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// An agent reports its prompts and its end only to the tree of its current directory, but may work in many trees.
// So the user's cache lists, for each session, the trees that the session has visited.

type visits struct {
	Roots []string `json:"roots"` // the latest last; "" stands for the files in no repository
}

const (
	mostVisits = 20
	visitsLife = 30 * 24 * time.Hour
)

func visitsDir() string { return filepath.Join(StateDirOf(Cache()), "sessions") }

// Session is the caller's name, or a subagent's parent's.
func (w *Workspace) Session() string { return cmp.Or(w.Parent, w.Writer) }

func (w *Workspace) visitsFile() string {
	return filepath.Join(visitsDir(), record.Name(w.Session())+".json")
}

func (w *Workspace) visitKey() string {
	if w.Repo.Outside {
		return ""
	}
	return w.Repo.Root
}

// NoteVisit adds this tree to its session's list. If the cache cannot be written, each tree stands alone.
func (w *Workspace) NoteVisit() {
	if known, _, _ := record.Load[visits](w.visitsFile()); slices.Contains(known.Roots, w.visitKey()) {
		return
	}
	_ = record.Change(w.visitsFile(), func(error) {}, func(known *visits) error {
		known.Roots = append(known.Roots[max(0, len(known.Roots)-mostVisits+1):], w.visitKey())
		return nil
	})
}

// Visited returns the other trees that the caller's session has been to.
func (w *Workspace) Visited(ctx context.Context) []*Workspace {
	known, _, _ := record.Load[visits](w.visitsFile())
	caller := w.caller
	caller.Elsewhere = true
	var others []*Workspace
	for _, root := range lists.Distinct(known.Roots) {
		if root == w.visitKey() {
			continue
		} else if root == "" {
			others = append(others, Outside(w.caller, w.Repo.Root))
		} else if repo, err := git.Find(ctx, root); err == nil && repo.Root == root {
			others = append(others, New(caller, repo, LenientConfig(w.Console, repo)))
		}
	}
	return others
}

// ForgetOldVisits removes the lists of sessions that have been to no new tree for a month.
func ForgetOldVisits() { record.RemoveOlder(visitsDir(), visitsLife) }
