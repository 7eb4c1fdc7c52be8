package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/lockfile"
)

func (q *Queue) recover(ctx context.Context) error {
	if !disk.Exists(pendingDir(q.w)) {
		return nil
	}
	q.removeOwnIndexLock()
	if planned, found, _ := record.Load[Plan](q.Scratch(plannedFile)); found {
		q.removeOwnRefLocks(ctx, planned)
	}
	plan, begun, err := record.Load[Plan](q.Scratch(begunFile))
	if err != nil {
		return failure.From(err).
			Fix("check git status, then give the interrupted operation up: rm -r %s", text.Quote(q.Scratch("")))
	}
	if begun {
		if err := q.resume(ctx, plan); err != nil {
			return fmt.Errorf("cannot finish an interrupted %s: %w", plan.What, err)
		}
	}
	q.UnlockIndex()
	return os.RemoveAll(pendingDir(q.w))
}

func (q *Queue) resume(ctx context.Context, plan Plan) error {
	var index *git.Repo
	var update *refUpdate
	var err error
	q.removeOwnRefLocks(ctx, plan)
	aside := plan.Aside
	// If the writer's branch has moved, either this plan moved it, or the writer's next commit reports the move.
	if tip, _ := q.w.Repo.Resolve(ctx, "refs/heads/"+aside.Branch); tip != aside.Old {
		aside = Move{}
	}
	if plan.Move.New != "" || len(plan.Entries) > 0 {
		if index, err = q.redraft(ctx, plan.Entries); err != nil {
			return err
		}
		if err := index.Hide(ctx, plan.Hidden); err != nil {
			return err
		}
	}
	if plan.Move.New != "" || aside.New != "" {
		if update, err = q.prepareRefs(ctx, plan.Move, aside); errors.Is(err, ErrMoved) {
			if landed, _ := q.w.Repo.IsAncestor(ctx, plan.Move.New, "HEAD"); !landed {
				q.w.Console.Warn("an interrupted %s was given up, because the branch has moved since; "+
					"its commit is %s, and git status shows what it left", plan.What, plan.Move.New)
				return nil
			}
			// The ref moves last, so the rest was done. Doing it again could undo what has happened since.
			index, plan.Swaps = nil, nil
		} else if err != nil {
			return err
		}
		defer update.end()
	}
	var paths []string
	for _, swap := range plan.Swaps {
		paths = append(paths, swap.Path)
	}
	release, err := Hold(ctx, q.w, paths)
	if err != nil {
		return err
	}
	defer release()
	plan.resumed = true
	if err := q.finish(ctx, plan, index, update); err != nil {
		return err
	}
	q.w.Console.Note("finished an interrupted %s by %s", plan.What, writer.Label(plan.Writer))
	return nil
}

// redraft applies the entries that the index does not have yet, and leaves any that were staged since.
func (q *Queue) redraft(ctx context.Context, entries []git.Change) (*git.Repo, error) {
	index, err := q.DraftIndex(ctx)
	if err != nil {
		return nil, err
	}
	now, err := index.IndexBlobs(ctx, git.ChangedPaths(entries)...)
	if err != nil {
		return nil, err
	}
	pending := slices.DeleteFunc(entries, func(entry git.Change) bool { return now[entry.Path] != entry.Old })
	return index, index.SetEntries(ctx, pending)
}

// Recover finishes or undoes an operation that was killed. It costs one stat when there is none.
func Recover(ctx context.Context, w *workspace.Workspace) error {
	if !disk.Exists(pendingDir(w)) {
		return nil
	}
	lock, err := lockfile.TryAcquire(queueFile(w))
	if err != nil {
		return nil //nolint:nilerr // its owner is alive, or we may not write here
	}
	queue := newQueue(w)
	queue.lock = lock
	if err := queue.open(ctx); err != nil {
		return err
	}
	queue.Leave()
	return nil
}

// MovingFrom reports whether an operation, alive or killed, has begun to move the branch on from a commit.
// The index may then hold its changes, which no plain commit must take.
func MovingFrom(w *workspace.Workspace, commit string) bool {
	plan, begun, _ := record.Load[Plan](filepath.Join(pendingDir(w), begunFile)) // recovery reports a damaged one
	return begun && plan.Move.New != "" && plan.Move.Old == commit
}

// Overtook reports whether a commit or a pull has begun since HEAD was read as head.
// A verdict on the index is then worthless, as it may have held that operation's changes.
func Overtook(ctx context.Context, w *workspace.Workspace, head string) bool {
	moving := MovingFrom(w, head) // before HEAD is read, as an operation ends only after HEAD has moved
	now, _ := w.Repo.Head(ctx)
	return moving || now != head
}
