package hookrun

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// beforeHooks labels the copies of uncommitted work that are made before hooks run in the shared tree.
const beforeHooks = "before hooks"

// A mask is a copy of an index in which other work is marked skip-worktree. git then tells a hook manager
// that those files have no changes to stash, revert or blame on a hook.
type mask struct {
	*Runner
	expected behaviour
	original *git.Repo
	copy     *git.Repo // the same repository, working on the copy; nil if the hooks get the original

	dirty   recorder.Dirty             // the uncommitted files before the hooks
	written fs.FileInfo                // the hooks' index file as they were given it
	before  map[string]git.Blob        // its entries then
	watched map[string]workspace.Stamp // the files whose changes on disk the hooks cannot stage
}

// marks lists what a mask does to the entries of an index.
type marks struct {
	hidden   []string
	unstaged []string     // those of hidden that have unstaged changes
	frozen   []string     // see freeze
	removed  []git.Change // no mark hides a git add -N, so the hooks see such a file as untracked
}

func (m marks) none() bool { return len(m.hidden)+len(m.frozen)+len(m.removed) == 0 }

// behindMask calls run with the variables that put a call's hooks behind a mask over index.
// committing lists the files that the hooks are meant to see and fix. It returns what they staged.
func (r *Runner) behindMask(
	ctx context.Context, call Call, index *git.Repo, committing []string, run func(env []string) error,
) ([]git.Change, error) {
	m := &mask{Runner: r, expected: r.behaviourOf(call), original: index, watched: map[string]workspace.Stamp{}}
	defer m.removeCopy()
	watch := recorder.WatchHooks(r.w, string(call.Event), committing)
	env, err := m.raise(ctx, call, committing)
	if err != nil {
		return nil, err
	}
	if env = append(env, r.writerVariable()); call.Event.rule().place != afterwards {
		env = append(env, insideVariable(r.w.Repo))
	}
	err = run(env)
	watch.Finish(context.WithoutCancel(ctx), m.dirty)
	switch changed := m.describeChanged(); {
	case changed == "":
	case err != nil:
		r.w.Console.Note("hooks cannot stage a file with other uncommitted changes unless the commit includes it "+
			"whole; changed while they ran: %s", changed)
	default:
		r.w.Console.Note("changed while the hooks ran, and left as they are on disk: %s", changed)
	}
	if err != nil {
		return nil, err
	}
	return m.carryBack(ctx)
}

// raise makes and marks the copy, and returns the variables that give it to the hooks.
// With nothing to hide there are none, and the hooks run exactly as git would run them.
func (m *mask) raise(ctx context.Context, call Call, committing []string) (env []string, err error) {
	dir := filepath.Join(m.w.StateDir, "shields")
	removeAbandoned(dir)
	name := fmt.Sprintf("%d-%s", time.Now().Unix(), rand.Text())
	if m.copy, err = m.original.CopyIndex(filepath.Join(dir, name)); err != nil {
		return nil, err
	}
	wanted, err := m.chooseMarks(ctx, committing)
	if err != nil {
		return nil, err
	}
	if err := m.refuseIfSparse(wanted.unstaged); err != nil {
		return nil, err
	}
	if call.Event == PreCommit {
		if err := m.refuseHidingSettings(wanted.unstaged, committing); err != nil {
			return nil, err
		}
	}
	// cotenant commit works on an index of its own, which the hooks must be told of in any case.
	gitKnowsIndex := m.original.Index == m.w.Repo.Index
	if wanted.none() && gitKnowsIndex {
		m.removeCopy()
		return nil, nil
	}
	if err := m.mark(ctx, wanted); err != nil {
		return nil, err
	}
	m.written, _ = os.Stat(m.copy.Index)
	return m.environment(ctx, call)
}

func (m *mask) chooseMarks(ctx context.Context, committing []string) (wanted marks, err error) {
	// Whatever the hooks do, everybody's work can be brought back. The scan also tells changes from stale stat data.
	if m.dirty, err = recorder.Protect(ctx, m.w.WithRepo(m.copy), beforeHooks); err != nil {
		return wanted, err
	}
	if m.before, err = m.copy.IndexBlobs(ctx); err != nil {
		return wanted, err
	}
	// An unstaged change may be anybody's: a script or an editor leaves no name.
	hasCompany := slices.ContainsFunc(m.dirty.Status.Entries, isUnstaged) || len(m.w.ActiveOthers()) > 0
	inCommit, above := git.NewPathSet(committing), directoriesAbove(committing)
	for path, blob := range m.before {
		entry, _ := m.dirty.Status.Find(path)
		if entry.Unstaged == 'A' {
			wanted.removed = append(wanted.removed, git.Change{Path: path, Old: blob})
			delete(m.before, path)
			continue
		}
		// Anybody may append to a ledger at any moment, and no formatter may change its old lines.
		atStake := hasCompany || inCommit[path]
		guardsLedger := atStake && m.w.Config.Files.Ledgers.Match(path)
		switch {
		case isUnstaged(entry) || guardsLedger:
			m.watched[path] = m.w.Stamp(path)
			m.protect(&wanted, entry, path, inCommit[path])
		case inCommit[path] || !m.hidesCleanFile(path, hasCompany):
		case !m.isPackageSettings(path, above):
			wanted.hidden = append(wanted.hidden, path)
		}
	}
	return wanted, nil
}

func isUnstaged(entry git.Entry) bool {
	return entry.Unstaged != '.' && !entry.Untracked && !entry.Submodule
}

// protect marks a file whose content on disk the hooks must neither stage nor take away.
func (m *mask) protect(wanted *marks, entry git.Entry, path string, inCommit bool) {
	if inCommit && m.expected.restages && !m.expected.framework {
		wanted.frozen = append(wanted.frozen, path)
		return
	}
	wanted.hidden = append(wanted.hidden, path)
	if isUnstaged(entry) {
		wanted.unstaged = append(wanted.unstaged, path)
	}
}

// hidesCleanFile decides on an unchanged file outside the commit, which a neighbour may start on while the hooks run.
// A framework would then fail, and a reset would take the neighbour's lines.
func (m *mask) hidesCleanFile(path string, hasCompany bool) bool {
	if m.expected.framework {
		return hasCompany
	}
	mayBeEdited := hasCompany || m.w.Named() // beside an agent, the person may save a file at any time
	return m.expected.resets && mayBeEdited && !m.w.Config.Files.Generated.Match(path)
}

func (m *mask) mark(ctx context.Context, wanted marks) error {
	if err := m.copy.SetEntries(ctx, wanted.removed); err != nil {
		return err
	}
	if err := m.freeze(ctx, wanted.frozen); err != nil {
		return err
	}
	return m.copy.Hide(ctx, wanted.hidden)
}

// refuseIfSparse stops where a sparse checkout would cancel the marks on files with unstaged changes.
func (m *mask) refuseIfSparse(unstaged []string) error {
	if len(unstaged) == 0 || !m.Settings.Bool("core.sparsecheckout") {
		return nil
	}
	slices.Sort(unstaged)
	refusal := failure.New(failure.Refused,
		"in a sparse checkout the hooks could take these unstaged changes off the disk; nothing was done").
		Show(text.List(m.w.Paths.AllTyped(unstaged)))
	switch {
	case m.expected.resets:
		return refusal.Fix("keep the hook from running git reset --hard; " +
			"for lint-staged, run it as: lint-staged --no-stash")
	case m.expected.framework && !m.Settings.Bool("sparse.expectfilesoutsideofpatterns"):
		return refusal.Fix("let cotenant hide them: git config sparse.expectFilesOutsideOfPatterns true")
	}
	return nil
}

// describeChanged names the watched files that were written while the hooks ran, or is "".
func (m *mask) describeChanged() string {
	var paths []string
	for path, before := range m.watched {
		if m.w.Stamp(path) != before {
			paths = append(paths, m.w.Paths.Typed(path))
		}
	}
	if len(paths) == 0 {
		return ""
	}
	slices.Sort(paths)
	return text.Some(paths, 5)
}

func (m *mask) removeCopy() {
	if m.copy != nil {
		_ = os.Remove(m.copy.Index) // else removeAbandoned does
		m.copy = nil
	}
}

// removeAbandoned goes by the time that starts each name, as a copy has its original's mtime.
func removeAbandoned(dir string) {
	for _, file := range record.Files(dir, "") {
		stamp, _, _ := strings.Cut(filepath.Base(file), "-")
		if made, _ := strconv.ParseInt(stamp, 10, 64); time.Since(time.Unix(made, 0)) > 24*time.Hour {
			_ = os.Remove(file)
		}
	}
}
