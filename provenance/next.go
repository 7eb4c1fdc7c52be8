package provenance

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

const commitMine = "cotenant commit -m MESSAGE --mine"

// nextCommand returns the caller's next step, or "". A command that is known to be refused is never offered.
// files holds the inspected file for each of tree.Paths.
func nextCommand(
	ctx context.Context, w *workspace.Workspace, tree *Tree, files []*attribution.File, status *git.Status,
) (string, error) {
	concerns := func(name string) bool { return name == w.Writer || !w.Named() }
	lost := slices.ContainsFunc(tree.Vanished, func(loss Loss) bool {
		return slices.ContainsFunc(loss.Writers, func(name string) bool {
			return name != writer.Person && concerns(name)
		})
	})
	taken, hasBranch := w.Journal.BranchOf(w.Writer)
	switch {
	case lost:
		return "cotenant backup restore --vanished", nil
	case len(tree.Collisions) > 0 && isConflicted(status, tree.Collisions[0]):
		// A conflict that git made is settled in the editor.
		return "cotenant who --lines " + w.Paths.Arguments(tree.Collisions[0]), nil
	case len(tree.Collisions) > 0:
		return "cotenant resolve " + w.Paths.Arguments(tree.Collisions[0]), nil
	case tree.Operation != "":
		return "git " + tree.Operation + " --continue", nil
	case tree.Resolving != nil && concerns(tree.Resolving.Writer):
		return nextInResolution(ctx, w, tree.Resolving), nil
	case tree.Branch == "": // there is nowhere to commit to
		return "", nil
	case hasBranch:
		return nextOnBranch(ctx, w, tree, taken, status)
	}
	if commit := nextCommit(w, tree, files); commit != "" {
		return commit, nil
	}
	if pushOrPull := nextWithRemote(ctx, w, tree, tree.Ahead > 0); pushOrPull != "" {
		return pushOrPull, nil
	}
	return nextLook(w, tree), nil
}

func isConflicted(status *git.Status, path string) bool {
	entry, _ := status.Find(path)
	return entry.Conflicted
}

func nextInResolution(ctx context.Context, w *workspace.Workspace, open *Resolution) string {
	// git diff --check fails while a conflict marker is left.
	const ignoreWhitespace = "core.whitespace=-blank-at-eol,-blank-at-eof,-space-before-tab"
	repo, err := git.Find(ctx, open.Dir)
	if err == nil && repo.Git("-c", ignoreWhitespace, "diff", "--check", "HEAD").Run(ctx) != nil {
		dir, below := disk.Within(w.Paths.Dir, open.Dir)
		if !below {
			dir = open.Dir
		}
		return "git -C " + text.Quote(filepath.ToSlash(dir)) + " diff"
	}
	return "cotenant pull --continue"
}

func nextCommit(w *workspace.Workspace, tree *Tree, files []*attribution.File) string {
	var own []string
	for i, path := range tree.Paths {
		switch {
		case path.Safe:
		case path.Owner == You && path.Confidence == Certain:
			if own = append(own, path.Path); path.From != "" {
				own = append(own, path.From)
			}
		case files[i].ChangedBy(w.Writer, false):
			return commitMine
		}
	}
	switch {
	case len(own) > 8:
		return commitMine
	case len(own) > 0:
		return "cotenant commit -m MESSAGE " + w.Paths.Arguments(own...)
	}
	return ""
}

func nextOnBranch(
	ctx context.Context, w *workspace.Workspace, tree *Tree, taken journal.Branch, status *git.Status,
) (string, error) {
	status, err := branches.Overlay(ctx, w, status, nil)
	if err != nil {
		return "", err
	}
	files, err := attribution.InspectRecent(ctx, w, status.Entries)
	if slices.ContainsFunc(files, func(file *attribution.File) bool { return file.ChangedBy(w.Writer, false) }) {
		return commitMine, err
	}
	if pushed, _ := w.Repo.IsPushed(ctx, taken.Name, taken.Tip); !pushed && taken.Tip != taken.Fork {
		if remotes, _ := w.Repo.Remotes(ctx); len(remotes) > 0 {
			return "cotenant push", err
		}
	}
	return nextWithRemote(ctx, w, tree, false), err
}

// nextWithRemote offers a push or a pull, unless uncommitted work is in the way of what would come in.
func nextWithRemote(ctx context.Context, w *workspace.Workspace, tree *Tree, push bool) string {
	nothingToExchange := !push && tree.Behind == 0
	if tree.Rewritten || tree.Resolving != nil || nothingToExchange {
		return ""
	}
	var inTheWay []Verdict
	if tree.Behind > 0 && len(tree.Paths) > 0 {
		// If this fails, so will the pull, which reports why.
		incoming, _ := w.Repo.Git("diff", "--name-only", "--no-renames", "-z", "HEAD...@{upstream}", "--").Fields(ctx)
		changed := git.NewPathSet(incoming)
		inTheWay = lists.Filter(tree.Paths, func(path Verdict) bool {
			return changed[path.Path] && !path.Safe && !w.Config.Files.Ledgers.Match(path.Path)
		})
	}
	switch {
	case len(inTheWay) > 0 && inTheWay[0].Owner == Unknown && !w.Named():
		return "cotenant commit -m MESSAGE " + w.Paths.Arguments(inTheWay[0].Path)
	case len(inTheWay) > 0:
		return "cotenant who " + w.Paths.Arguments(inTheWay[0].Path)
	case push:
		return "cotenant push"
	}
	return "cotenant pull"
}

// nextLook sends a named writer to look at work that may be the writer's own.
// The person is not sent, as unknown work usually comes from the person's editor.
func nextLook(w *workspace.Workspace, tree *Tree) string {
	at := slices.IndexFunc(tree.Paths, func(path Verdict) bool {
		mayBeOwn := path.Owner == Unknown || slices.Contains(slices.Concat(path.Writers, path.Maybe), w.Writer)
		return !path.Safe && mayBeOwn
	})
	if at < 0 || !w.Named() {
		return ""
	}
	return "cotenant who " + w.Paths.Arguments(tree.Paths[at].Path)
}
