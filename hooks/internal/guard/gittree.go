package guard

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

func (g *gitCall) reset(ctx context.Context) error {
	target := ""
	if len(g.Operands) == 1 && g.Dashes != 0 && shell.Known(g.Operands[0]) {
		target, _ = g.w.Repo.Resolve(ctx, g.Operands[0])
	}
	if g.Has("hard") {
		if err := g.wipeFor(ctx, "git reset --hard", append(g.Operands, "")[0], nil, tracked); err != nil {
			if operation := g.w.Repo.Operation(ctx); operation != "" && failure.Is(err, failure.Refused) {
				return failure.From(err).Fix("to give up only the %s: git %s --abort", operation, operation)
			}
			return err
		}
	}
	if g.Has("merge") {
		if err := g.resetMerge(ctx, "git reset --merge"); err != nil {
			return err
		}
	}
	if g.jumpedOver = nil; g.Has("soft") && target != "" && !g.headMoved {
		if branch, _ := g.w.Repo.Branch(ctx); !g.w.Repo.WasOnBranch(ctx, branch, target) {
			g.jumpedOver, _ = rules.JumpedOver(ctx, g.w, "HEAD", target) // then the git hook judges it
		}
	}
	g.headMoved = g.headMoved || target != ""
	if target == "" || g.committed && slices.Contains([]string{"HEAD~", "HEAD~1", "HEAD^"}, g.Operands[0]) {
		return nil
	}
	// Taking back one's own unpushed commits rewrites nobody else's history.
	dropped, err := g.w.Repo.Log(ctx, "-n", "200", "HEAD", "^"+target, "--")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(g.w.Journal.WritersOf(dropped), func(name string) bool { return !g.w.ActsFor(name) }) {
		return g.refuseUnderOthers("resetting past commits that are not yours")
	}
	return nil
}

// wipeFor is wipe for a command that also puts a revision's files on disk, over whatever is in their way.
// keep is nil for one that git stops before it loses anything but ignored files.
func (g *gitCall) wipeFor(ctx context.Context, what, revision string, pathspecs []string, keep func(git.Entry) bool) error {
	inTheWay, err := g.inTheWayOf(ctx, revision)
	if err != nil {
		return err
	}
	if len(inTheWay) > 0 { // git does not even ask before it overwrites an ignored file
		ignored, err := g.list(ctx, git.StatusOptions{Ignored: true}, func(entry git.Entry) bool { return entry.Ignored })
		if err != nil {
			return err
		}
		covered := git.NewPathSet(git.Paths(ignored))
		for _, path := range slices.Concat(git.Paths(ignored), slices.Collect(maps.Keys(inTheWay))) {
			if covered.Covers(path) && inTheWay.Covers(path) {
				g.backUpSmallFiles(path)
			}
		}
	}
	if keep == nil {
		return nil
	}
	return g.wipe(ctx, what, pathspecs, func(entry git.Entry) bool { return keep(entry) || entry.Untracked && inTheWay.Covers(entry.Path) })
}

// inTheWayOf returns what is on disk where a revision has files that HEAD lacks. It also notes a change of the ignore rules.
func (g *gitCall) inTheWayOf(ctx context.Context, revision string) (git.PathSet, error) {
	if revision == "" || revision == "HEAD" {
		return nil, nil
	}
	if revision == "-" {
		revision = "@{-1}"
	}
	commit, head := "", ""
	if shell.Known(revision) {
		commit, _ = g.w.Repo.Resolve(ctx, revision)
		head, _ = g.w.Repo.Head(ctx)
	}
	if commit == "" { // it cannot be told yet, so all that can be done is a snapshot
		g.Anywhere, g.rulesChanged = true, true
		return nil, nil
	}
	changes, err := g.w.Repo.Diff(ctx, head, commit)
	inTheWay := git.PathSet{}
	for _, change := range changes {
		g.rulesChanged = g.rulesChanged || holdsIgnoreRules(change.Path)
		for name := change.Path; name != "." && !change.Old.Exists(); name = path.Dir(name) {
			if disk.Exists(g.w.Repo.Abs(name)) {
				if name == change.Path || !disk.IsDir(g.w.Repo.Abs(name)) {
					inTheWay[name] = true
				}
				break
			}
		}
	}
	return inTheWay, err
}

func (g *gitCall) checkout(ctx context.Context) error {
	operands, source := g.Operands, ""
	creates := g.Has("b", "B", "orphan", "detach")
	switch {
	case g.Has("patch"):
		g.Anywhere = true
		return nil
	case len(operands) == 0 || g.Dashes == 0 || shell.Fed(operands[0]):
	case g.Dashes > 0 || creates || operands[0] == "-" || g.namesCommit(ctx, operands[0]):
		source, operands = operands[0], operands[1:]
	}
	if len(operands) == 0 && !g.Has("pathspec-from-file") || creates {
		return g.switchTo(ctx, source, creates, g.Has("force"))
	}
	return g.restoreFrom(ctx, "git checkout", operands, source)
}

// namesCommit also holds for a name that is no path, if git may find such a branch on a remote.
func (g *gitCall) namesCommit(ctx context.Context, word string) bool {
	if !shell.Known(word) {
		return false
	}
	if id, _ := g.w.Repo.Resolve(ctx, word); id != "" {
		return true
	}
	if disk.Exists(disk.From(g.Dir, word)) || strings.ContainsAny(word, "*?[:") {
		return false
	}
	entries, err := g.dirty(ctx, []string{word}, anyEntry)
	if err != nil || len(entries) > 0 {
		return false
	}
	// Unless a remote has such a branch, or an earlier part may bring one, git will only complain.
	remote, _ := g.w.Repo.Git("for-each-ref", "--count=1", "refs/remotes/*/"+word).Line(ctx)
	return remote != "" || g.Anywhere || g.headMoved || g.AfterOthers
}

func (g *gitCall) restoreFrom(ctx context.Context, what string, pathspecs []string, source string) error {
	settled := func(entry git.Entry) bool { return entry.Conflicted && g.editedByAnother(ctx, entry) }
	if source == "" {
		g.Anywhere = g.Anywhere || g.Has("ours", "theirs", "merge")
		return g.wipe(ctx, what, pathspecs, func(entry git.Entry) bool {
			return unstaged(entry) || g.Has("ours", "theirs", "merge", "conflict") && settled(entry)
		})
	}
	sorted := options.SortPathspecs(g.w.Repo.Root, g.Dir, pathspecs, func(string) bool { return false })
	g.Named, g.Anywhere = append(g.Named, slices.Concat(sorted.Files, sorted.Directories)...), g.Anywhere || len(sorted.Sweeps) > 0
	named := git.NewPathSet(sorted.Files)
	g.rulesChanged = g.rulesChanged || slices.ContainsFunc(sorted.Files, holdsIgnoreRules)
	return g.wipeFor(ctx, what, source, pathspecs, func(entry git.Entry) bool {
		return tracked(entry) && !entry.Conflicted || settled(entry) || entry.Untracked && named[entry.Path]
	})
}

func (g *gitCall) restore(ctx context.Context) error {
	if g.Has("staged") && !g.Has("worktree") || len(g.Operands) == 0 && !g.Has("pathspec-from-file") {
		return nil
	}
	if g.Has("patch") {
		g.Anywhere = true
		return nil
	}
	source := g.Value("source")
	if g.Has("staged") {
		source = cmp.Or(source, "HEAD")
	}
	return g.restoreFrom(ctx, "git restore", g.Operands, source)
}

func (g *gitCall) switchBranch(ctx context.Context) error {
	target := ""
	if len(g.Operands) > 0 {
		target = g.Operands[0]
	}
	return g.switchTo(ctx, target, g.Has("create", "force-create", "orphan", "detach"), g.Has("force", "discard-changes"))
}

func (g *gitCall) switchTo(ctx context.Context, target string, creates, forced bool) error {
	var lost func(git.Entry) bool
	if forced {
		lost = tracked
	}
	if err := g.wipeFor(ctx, "git "+g.Verb+" --force", target, nil, lost); err != nil {
		return err
	}
	_, hasBranch := g.ownBranch(ctx)
	if branch, _ := g.w.Repo.Branch(ctx); !creates && (target == "" || target == "HEAD" || target == branch && !hasBranch) {
		return nil
	}
	g.Anywhere, g.headMoved = g.Anywhere || g.Has("merge"), true
	return g.refuseSwitch(ctx, g.insteadOfSwitch(ctx, target))
}

func (g *gitCall) rm(ctx context.Context) error {
	if g.Has("cached", "dry-run") {
		return nil
	}
	sorted := options.SortPathspecs(g.w.Repo.Root, g.Dir, g.Operands, func(string) bool { return false })
	g.Named = append(g.Named, slices.DeleteFunc(slices.Concat(sorted.Files, sorted.Directories), func(path string) bool { return !shell.Known(path) })...)
	g.Anywhere = g.Anywhere || len(sorted.Sweeps) > 0
	if !g.Has("force") { // git itself then refuses a changed file
		return nil
	}
	return g.wipe(ctx, "git rm --force", g.Operands, tracked)
}

func (g *gitCall) apply(context.Context) error {
	g.Anywhere = g.Anywhere || !g.Has("check", "stat", "numstat", "summary", "cached") || g.Has("apply")
	return nil
}
