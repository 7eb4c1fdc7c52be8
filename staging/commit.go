package staging

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/shield"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// CommitOptions says what to commit, and how.
type CommitOptions struct {
	Paths         []string
	Message       string // with Amend, "" keeps the old one
	Mine          bool   // only the caller's changes, down to its lines
	Take          bool   // even if the files hold another active writer's lines
	Amend         bool
	DryRun        bool
	NoVerify      bool   // skip the pre-commit and commit-msg hooks
	RewriteLedger string // the reason for which a ledger may lose or change lines
}

// Committed describes a commit.
type Committed struct {
	Commit  string   `json:"commit"` // "" for a dry run, or when there was nothing to commit
	Branch  string   `json:"branch"`
	Writer  string   `json:"writer"`
	Subject string   `json:"subject"`
	Paths   []string `json:"paths"`
	Left    []string `json:"left"` // with Mine: paths that still hold uncommitted changes
}

// A committer is one commit in the making.
type committer struct {
	w       *workspace.Workspace
	options CommitOptions
	queue   *landing.Queue
	hooks   shield.Hooks
	branch  string
	head    string
	amended *git.RawCommit

	private *git.Repo    // an index of HEAD with only our changes
	shared  fs.FileInfo  // the shared index when it was copied, if it then had nothing staged
	changes []git.Change // HEAD to private
	parts   map[string]part
	left    []string
	crowded *bool
}

// Commit commits exactly the named files, or the caller's own changes. It queues
// behind other commits, and leaves what others have staged staged.
func Commit(ctx context.Context, caller Caller, options CommitOptions) (*Committed, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	w, err := landing.Open(ctx, console.Request(caller))
	if err != nil {
		return nil, err
	}
	c := &committer{w: w, options: options, left: []string{}}
	if c.branch, err = currentBranch(ctx, w); err != nil {
		return nil, err
	}
	if err := c.stopIfSwitched(); err != nil {
		return nil, err
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	var chosen *selection
	var settingsErr error
	var reading sync.WaitGroup
	reading.Go(func() {
		c.hooks.Workspace = w
		c.hooks.Settings, settingsErr = w.Repo.Settings(ctx)
	})
	if !options.Mine && len(options.Paths) > 0 {
		chosen, err = selectNamed(ctx, w, options.Paths, "commit -m MESSAGE")
	}
	reading.Wait()
	if err != nil || settingsErr != nil {
		return nil, cmp.Or(err, settingsErr)
	}
	if c.queue, err = landing.Join(ctx, w); err != nil {
		return nil, err
	}
	defer c.queue.Leave()
	result, err := c.run(ctx, chosen)
	c.queue.Leave()
	if err != nil || len(result.Paths) == 0 && result.Commit == "" {
		return result, err
	}
	if result.Commit != "" {
		if err := c.hooks.RunAfter(ctx, "post-commit"); err != nil {
			w.Console.Warn("%v", err)
		}
	}
	remindOfCompanions(ctx, w, result.Paths)
	return result, nil
}

func (o CommitOptions) check() error {
	switch {
	case strings.TrimSpace(o.Message) == "" && !o.Amend && !o.DryRun:
		return failure.New(failure.Usage, "the commit message is empty; nothing was committed").Fix("give one with -m MESSAGE or -F FILE")
	case strings.ContainsRune(o.Message, 0):
		return failure.New(failure.Usage, "the commit message holds a NUL byte; if it is a file, save it as UTF-8")
	case len(o.Paths) == 0 && !o.Mine && !o.Amend:
		return failure.New(failure.Usage, "name the files to commit").Fix("or commit all of your own changes: cotenant commit -m MESSAGE --mine")
	case o.Mine && o.Take:
		return failure.New(failure.Usage, "--mine leaves other writers' lines and --take takes them; choose one")
	}
	return nil
}

func (c *committer) stopIfSwitched() error {
	previous := c.w.Journal.Writer(c.w.Writer).Branch
	if !c.options.DryRun {
		c.w.SawBranch(c.branch)
	}
	if !c.w.Named() || previous == "" || previous == c.branch {
		return nil
	}
	return failure.New(failure.Refused, "the branch was switched from %s to %s since your last command; nothing was committed", previous, c.branch).
		Fix("if %s is where this belongs, run the same command again", c.branch).AskThePerson()
}

func (c *committer) run(ctx context.Context, chosen *selection) (*Committed, error) {
	if err := c.stage(ctx, chosen); err != nil {
		return nil, err
	}
	result := &Committed{Branch: c.branch, Writer: c.w.Writer, Paths: git.ChangedPaths(c.changes), Left: c.left}
	if len(c.changes) == 0 && !c.options.Amend {
		return result, nil
	}
	if err := c.check(ctx, c.changes); err != nil {
		return nil, err
	}
	message := c.message()
	result.Subject, _, _ = strings.Cut(message, "\n")
	if c.options.DryRun {
		return result, nil
	}
	message, err := c.runHooks(ctx, message)
	if err != nil {
		return nil, err
	}
	result.Paths = git.ChangedPaths(c.changes)
	if len(c.changes) == 0 && !c.options.Amend { // a formatter took it all back
		return result, nil
	}
	if result.Commit, err = c.land(ctx, message); err != nil {
		return nil, err
	}
	result.Subject, _, _ = strings.Cut(message, "\n")
	return result, nil
}

// stage builds the private index. It starts as a copy of the shared one, whose stat data spares hooks a full re-read.
func (c *committer) stage(ctx context.Context, chosen *selection) (err error) {
	if c.head, err = c.w.Repo.Head(ctx); err != nil {
		return err
	}
	if c.options.Amend {
		if err := c.checkAmend(ctx); err != nil {
			return err
		}
	}
	var whole []string
	if c.options.Mine {
		if whole, err = c.selectMine(ctx); err != nil {
			return err
		}
	} else if chosen != nil {
		whole = git.Paths(chosen.entries)
		if i := slices.IndexFunc(chosen.entries, func(e git.Entry) bool { return e.Conflicted }); i >= 0 {
			return failure.New(failure.Conflict, "%s has an unresolved conflict; nothing was committed", c.w.Paths.Shown(whole[i])).
				Fix("resolve it, then: cotenant add %s", c.w.Paths.Arguments(whole[i]))
		}
		if len(chosen.unchanged) > 0 {
			c.w.Console.Note("no changes in %s", text.Some(c.w.Paths.AllTyped(chosen.unchanged), 5))
		}
	}
	if chosen == nil || !slices.ContainsFunc(chosen.entries, stagedOnly) {
		c.shared, _ = os.Stat(c.w.Repo.SharedIndex())
	}
	if c.private, err = c.w.Repo.WithIndex(c.w.Repo.SharedIndex()).CopyIndex(c.queue.Scratch("index")); err != nil {
		return err
	}
	if err := c.private.AddFiles(ctx, c.withoutUntracking(ctx, whole, chosen)); err != nil {
		return err
	}
	if c.changes, err = c.private.Staged(ctx, c.head); err != nil {
		return err
	}
	ours := git.NewPathSet(whole)
	all := len(c.changes)
	c.changes = slices.DeleteFunc(c.changes, func(change git.Change) bool { return !ours[change.Path] })
	if len(c.changes) == all && len(c.parts) == 0 {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(c.parts)) {
		c.changes = append(c.changes, c.parts[path].change)
	}
	return c.rebuild(ctx)
}

// withoutUntracking leaves out the ignored files that git rm --cached took out of the index, so that the commit removes them.
func (c *committer) withoutUntracking(ctx context.Context, paths []string, chosen *selection) []string {
	if chosen == nil {
		return paths
	}
	untracking := git.PathSet{}
	for _, entry := range chosen.entries {
		untracking[entry.Path] = entry.Staged == 'D' && disk.Exists(c.w.Repo.Abs(entry.Path)) && c.w.Repo.Ignores(ctx, entry.Path)
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return untracking[path] })
}

// rebuild makes the private index HEAD plus our changes, and nothing else.
func (c *committer) rebuild(ctx context.Context) error {
	c.shared = nil
	tree, err := c.w.Repo.TreeOrEmpty(ctx, c.head)
	if err == nil {
		err = c.private.Git("read-tree", "--reset", "-i", tree).Run(ctx)
	}
	if err == nil {
		err = c.private.SetEntries(ctx, c.changes)
	}
	return err
}

// check looks at the files after they were staged, so that a line written in between is seen too.
func (c *committer) check(ctx context.Context, changes []git.Change) error {
	var entries []git.Entry
	for _, change := range changes {
		if _, partial := c.parts[change.Path]; !partial {
			entries = append(entries, git.Entry{Path: change.Path, Head: change.Old, Staged: '.', Submodule: change.New.Mode == git.ModeSubmodule})
		}
	}
	files, err := attribution.Inspect(ctx, c.w, entries)
	if err != nil {
		return err
	}
	if err := rules.CheckClaims(ctx, c.w, files, c.options.Take, rules.Committing); err != nil {
		return err
	}
	for _, file := range files {
		if from := file.OldPath(); from != "" && !slices.Contains(git.ChangedPaths(changes), from) {
			c.w.Console.Note("%s was renamed to %s, but its removal is not in this commit", c.w.Paths.Shown(from), c.w.Paths.Shown(file.Path))
		}
	}
	latitude := rules.MayAppend
	if c.options.RewriteLedger != "" {
		latitude = rules.MayRewrite
	}
	return rules.CheckContents(ctx, c.w, c.changes, latitude)
}
