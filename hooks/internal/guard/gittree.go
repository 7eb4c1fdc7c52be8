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
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

func (g *gitCall) reset(ctx context.Context) error {
	target := ""
	if len(g.Operands) == 1 && g.Dashes != 0 && shell.Known(g.Operands[0]) {
		target, _ = g.w.Repo.Resolve(ctx, g.Operands[0])
	}
	if target != "" {
		if err := g.refuseResetBesideOwnBranch(ctx, target); err != nil {
			return err
		}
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
	if target == "" {
		return nil
	}
	if g.committed && slices.Contains([]string{"HEAD~", "HEAD~1", "HEAD^"}, g.Operands[0]) {
		return nil // it takes back the commit that an earlier part of the command makes
	}
	// Taking back one's own unpushed commits rewrites nobody else's history.
	dropped, err := g.w.Repo.Log(ctx, "-n", "200", "HEAD", "^"+target, "--")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(g.w.Journal.WritersOf(dropped), func(name string) bool { return !g.w.ActsFor(name) }) {
		return g.refuseUnderOthers("resetting past commits that are not yours",
			"to take back your own last commit, from under theirs: cotenant commit --undo")
	}
	return nil
}

// wipeFor is wipe for a command that also puts a revision's files on disk, over whatever is in their way.
// keep is nil for a command that git stops before it loses anything but ignored files.
func (g *gitCall) wipeFor(
	ctx context.Context, what, revision string, pathspecs []string, keep func(git.Entry) bool,
) error {
	inTheWay, err := g.inTheWayOf(ctx, revision)
	if err != nil {
		return err
	}
	g.Removes = slices.AppendSeq(g.Removes, maps.Keys(inTheWay)) // git does not even ask about an ignored file
	if keep == nil {
		return nil
	}
	return g.wipe(ctx, what, pathspecs, func(entry git.Entry) bool {
		overwritten := entry.Untracked && inTheWay.Covers(entry.Path)
		return overwritten || keep(entry)
	})
}

// inTheWayOf returns what is on disk where a revision has files that HEAD lacks.
// It also notes a change of the ignore rules.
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
	if commit == "" { // it cannot be told yet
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
	if hasPaths := len(operands) > 0 || g.Has("pathspec-from-file"); !hasPaths || creates {
		return g.switchTo(ctx, source, creates, g.Has("force"))
	}
	return g.restoreFrom(ctx, "git checkout", operands, source)
}

// namesCommit reports whether git checkout takes a word for a commit rather than a path.
// That includes a branch which only a remote has.
func (g *gitCall) namesCommit(ctx context.Context, word string) bool {
	if !shell.Known(word) {
		return false
	}
	if id, _ := g.w.Repo.Resolve(ctx, word); id != "" {
		return true
	}
	if disk.Exists(spelling.Of(word).From(g.Dir)) || strings.ContainsAny(word, "*?[:") {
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
	resolvedByAnother := func(entry git.Entry) bool { return entry.Conflicted && g.editedByAnother(ctx, entry) }
	if source == "" {
		g.Anywhere = g.Anywhere || g.Has("ours", "theirs", "merge")
		return g.wipe(ctx, what, pathspecs, func(entry git.Entry) bool {
			losesResolution := g.Has("ours", "theirs", "merge", "conflict") && resolvedByAnother(entry)
			return unstaged(entry) || losesResolution
		})
	}
	sorted := options.SortPathspecs(g.w.Repo, g.Dir, pathspecs, func(string) bool { return false })
	g.Named = slices.Concat(g.Named, sorted.Files, sorted.Directories)
	g.Anywhere = g.Anywhere || len(sorted.Sweeps) > 0
	named := git.NewPathSet(sorted.Files)
	g.putsBack = source != "HEAD" && len(sorted.Sweeps)+len(sorted.Directories) == 0
	g.rulesChanged = g.rulesChanged || slices.ContainsFunc(sorted.Files, holdsIgnoreRules)
	return g.wipeFor(ctx, what, source, pathspecs, func(entry git.Entry) bool {
		switch {
		case entry.Untracked:
			return named[entry.Path]
		case entry.Conflicted:
			return resolvedByAnother(entry)
		}
		return tracked(entry)
	})
}

func (g *gitCall) restore(ctx context.Context) error {
	onlyUnstages := g.Has("staged") && !g.Has("worktree")
	hasPaths := len(g.Operands) > 0 || g.Has("pathspec-from-file")
	if onlyUnstages || !hasPaths {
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
	creates := g.Has("create", "force-create", "orphan", "detach")
	return g.switchTo(ctx, target, creates, g.Has("force", "discard-changes"))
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
	checkedOut, _ := g.w.Repo.Branch(ctx)
	namesOwnBranch := target == checkedOut && !hasBranch
	if stays := target == "" || target == "HEAD" || namesOwnBranch; stays && !creates {
		return nil
	}
	g.Anywhere, g.headMoved = g.Anywhere || g.Has("merge"), true
	return g.refuseSwitch(ctx, g.insteadOfSwitch(ctx, target))
}

func (g *gitCall) rm(ctx context.Context) error {
	if g.Has("cached", "dry-run") {
		return nil
	}
	sorted := options.SortPathspecs(g.w.Repo, g.Dir, g.Operands, func(string) bool { return false })
	g.Named = append(g.Named, lists.Filter(slices.Concat(sorted.Files, sorted.Directories), shell.Known)...)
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
