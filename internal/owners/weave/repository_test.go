package weave_test

import (
	"errors"
	"os"
	"testing"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/staging"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// A repositoryTree works on the file f through the packages behind the commands.
type repositoryTree struct {
	t         *testing.T
	dir, peer *testkit.Dir
	w         *workspace.Workspace
	committed string
}

func plantInRepository(t *testing.T, content string) tree {
	r := &repositoryTree{t: t, dir: testkit.Sandbox(t), committed: content}
	r.dir.Write("f", content)
	r.dir.Sh("git init -q && git config user.name Test && git config user.email test@example.com && git add f && git commit -qm first")
	var err error
	r.w, err = workspace.Open(t.Context(), r.caller("nobody"))
	r.must(err)
	return r
}

func (r *repositoryTree) caller(writer string) console.Request {
	return console.Request{Dir: r.dir.Path, Writer: writer}
}

func (r *repositoryTree) must(err error) {
	if err != nil {
		r.t.Fatal(failure.From(err).Explain())
	}
}

func (r *repositoryTree) clean(_ any, err error) bool {
	if failure.Is(err, failure.Conflict) {
		return false
	}
	r.must(err)
	return true
}

func (r *repositoryTree) disk() string { return r.dir.Read("f") }
func (r *repositoryTree) head() string { return r.committed }
func (r *repositoryTree) readHead() {
	r.committed = r.dir.Run("", "git", "show", "HEAD:f").Exits(0).Stdout
}

func (r *repositoryTree) edit(writer, content string) {
	before := snapshot.NewFile([]byte(r.disk()), git.ModeFile)
	after := snapshot.NewFile([]byte(content), git.ModeFile)
	r.must(errors.Join(r.w.Store.Put(before), r.w.Store.Put(after)))
	event := journal.Event{Kind: journal.Edit, Path: "f", Before: before.Version, After: after.Version}
	publish, err := recorder.Change(r.t.Context(), r.w.As(writer), event, func() error { r.dir.Write("f", content); return nil })
	r.must(err)
	publish()
}

func (r *repositoryTree) checkpoint(writer string) {
	_, _, err := recorder.OpenTurn(r.t.Context(), r.w.As(writer), journal.Turn{})
	r.must(err)
}

func (r *repositoryTree) commitMine(writer string) bool {
	defer r.readHead()
	return r.clean(staging.Commit(r.t.Context(), r.caller(writer), staging.CommitOptions{Message: "mine", Mine: true}))
}

func (r *repositoryTree) commitAll(string) {
	r.dir.Sh("git commit -qam all --allow-empty")
	r.readHead()
}

func (r *repositoryTree) discard(writer string) bool {
	return r.clean(backup.Discard(r.t.Context(), r.caller(writer), backup.DiscardOptions{Paths: []string{"f"}}))
}

func (r *repositoryTree) rewind(writer string, turn int) bool {
	defer r.readHead()
	return r.clean(backup.Rewind(r.t.Context(), r.caller(writer), backup.RewindOptions{Turn: turn}))
}

func (r *repositoryTree) undoRewind(writer string) {
	_, err := backup.UndoRewind(r.t.Context(), r.caller(writer), false)
	r.must(err)
}

func (r *repositoryTree) pull(writer, text string) bool {
	if r.peer == nil {
		r.peer = r.dir.Remote()
	}
	r.dir.Sh("git push -q")
	r.peer.Sh("git pull -q")
	r.peer.Write("f", text+r.committed)
	r.peer.Sh("git commit -qam incoming && git push -q")
	if !r.clean(staging.Pull(r.t.Context(), r.caller(writer), staging.PullOptions{Carry: true})) {
		r.peer.Sh("git revert --no-edit HEAD && git push -q")
		r.dir.Sh("git pull -q --no-rebase")
		return false
	}
	r.readHead()
	return true
}

// Of equal braces and blank lines, only the discard's own record tells which it brought back.
func TestARewindAfterDiscardingAWholeChangeMeetsNoOverlap(t *testing.T) {
	blocks := func(items ...int) string { return style{item: "\n{\n\titem #\n}\n"}.spell(items) }
	r := plantInRepository(t, blocks(0, 1, 2, 3))
	gives := func(move string, clean bool, items ...int) {
		t.Helper()
		if !clean || r.disk() != blocks(items...) {
			t.Fatalf("%s should leave the blocks %v; refused: %v, on disk: %q", move, items, !clean, r.disk())
		}
	}
	r.checkpoint("ann")
	r.checkpoint("bob")
	r.edit("ann", blocks(0, 1, 2, 3, 4))
	gives("ann's first rewind", r.rewind("ann", 1), 0, 1, 2, 3)
	r.undoRewind("ann")
	r.edit("ann", blocks(1, 2, 3, 4))
	gives("ann's discard", r.discard("ann"), 0, 1, 2, 3)

	r.edit("bob", blocks(0, 1, 2))
	r.edit("cat", blocks(5, 0, 1, 2))
	r.edit("cat", blocks(5, 0, 1, 6))
	gives("bob's rewind", r.rewind("bob", 1), 5, 0, 1, 6, 3)
	gives("ann's second rewind", r.rewind("ann", 1), 5, 0, 1, 6, 3)
}
