package guard

import (
	"bytes"
	"context"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

func (t *Tree) refuseLedgerRewrite(what, path string) error {
	if !t.Workspace.Config.Files.Ledgers.Match(path) || t.Workspace.Stamp(path).Size == 0 {
		return nil
	}
	return deny("%s is a ledger, and %s would rewrite it", t.Workspace.Paths.Shown(path), what).
		Fix("add an entry: %s TEXT", t.offer("append", path)).
		Fix("for a typo or a rotation: %s --rewrite-ledger REASON", t.offer("write", path))
}

// An Edit is a change that an agent's tool is about to make to one file.
type Edit struct {
	Path     string
	Whole    bool   // it replaces the content, rather than changing what it finds
	Result   []byte // the content it should leave, if Foreseen
	Foreseen bool
}

// JudgeEdit denies a whole-file write from a stale read, a rewrite of a ledger, and an edit to a live file. It calls no git.
func (t *Tree) JudgeEdit(edit Edit) error {
	now, err := snapshot.Read(t.Workspace.Repo.Abs(edit.Path))
	if err != nil {
		return err
	}
	if t.Workspace.Config.Files.Ledgers.Match(edit.Path) {
		if edit.Foreseen && lines.FirstLost(now.Content, edit.Result) > 0 {
			return t.refuseLedgerRewrite("this edit", edit.Path)
		}
		return nil
	}
	if err := t.refuseLive(edit.Path); err != nil || !edit.Whole || edit.Foreseen && bytes.Equal(edit.Result, now.Content) {
		return err
	}
	if now.Oversized() { // no routine snapshot holds it
		t.BackUpFirst = append(t.BackUpFirst, edit.Path)
	}
	_, err = t.checkRead(edit.Path, now)
	return err
}

func (t *Tree) refuseLive(path string) error {
	if _, reason := attribution.NewLiveness(t.Workspace, false).Why(path, t.Workspace.Journal.Latest(path)); reason != "" && !t.Workspace.Config.Communal(path) {
		return deny("%s is being written: %s", t.Workspace.Paths.Shown(path), reason).Fix("work on something else, or wait and then read it again: %s", t.offer("wait", path))
	}
	return nil
}

// checkRead reports whether the caller has seen this very content, and denies if it last saw another.
func (t *Tree) checkRead(path string, now snapshot.File) (bool, error) {
	reading, found := t.Workspace.Journal.Reading(t.Workspace.Writer, path)
	if !found || !now.Exists() || reading.Version.ID == now.ID {
		return found, nil
	}
	by := attribution.ChangedBy(t.Workspace, path, reading.Version, now.Version)
	if by == writer.Label(t.Workspace.Writer) || t.Workspace.Config.Files.Generated.Match(path) {
		return false, nil
	}
	return false, deny("%s was changed by %s since you read it, and this would overwrite that", t.Workspace.Paths.Shown(path), by).
		Fix("read it again, then redo your change: %s", t.offer("read", path))
}

// write judges a shell command's change to one file.
func (s *Session) write(ctx context.Context, command shell.Command, what, file string, how writing) error {
	if !shell.Known(file) {
		s.anywhere(ctx, command)
	}
	tree, path := s.Locate(ctx, file, true)
	if tree == nil {
		return nil
	}
	if how != touching {
		tree.unforeseen[path]++
	}
	tree.Named = append(tree.Named, path)
	if !s.checking || !disk.Exists(file) || disk.IsDir(tree.Workspace.Repo.Abs(path)) || how == touching {
		return nil
	}
	if err := tree.refuseLedgerRewrite(what, path); err != nil && how != appending {
		return err
	}
	// No routine snapshot holds a large file, so an edit to one goes on to be saved below.
	if err := tree.refuseLive(path); err != nil || how == appending || how == editing && tree.Workspace.Stamp(path).Size <= snapshot.MaxSize {
		return err
	}
	now, err := snapshot.Read(tree.Workspace.Repo.Abs(path))
	if err != nil {
		return err
	}
	status, err := tree.Workspace.Repo.Status(ctx, git.StatusOptions{Paths: []string{path}, Ignored: true})
	if err != nil {
		return err
	}
	if len(status.Entries) > 0 && status.Entries[0].Ignored {
		tree.backUpSmallFiles(path)
		return nil
	}
	if seen, err := tree.checkRead(path, now); err != nil && how == overwriting {
		return err
	} else if seen || how == editing {
		tree.BackUpFirst = append(tree.BackUpFirst, git.Paths(status.Entries)...)
		return nil
	}
	if err = tree.destroy(ctx, what, status.Entries); failure.Is(err, failure.Refused) {
		refusal := failure.From(err)
		refusal.Fixes = append([]string{"read it first, and keep what is there: " + tree.offer("read", path)}, refusal.Fixes...)
		return refusal
	}
	return err
}

type writing int

const (
	touching writing = iota
	appending
	editing
	overwriting
)
