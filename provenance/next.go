package provenance

import (
	"cmp"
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

// nextCommand returns the caller's next step, or "". It offers none that is known to be refused. files are those of tree.Paths.
func nextCommand(ctx context.Context, w *workspace.Workspace, tree *Tree, files []*attribution.File, status *git.Status) (string, error) {
	concerns := func(name string) bool { return name == w.Writer || !w.Named() }
	lost := slices.ContainsFunc(tree.Vanished, func(loss Loss) bool {
		return slices.ContainsFunc(loss.Writers, func(name string) bool { return name != writer.Person && concerns(name) })
	})
	taken, hasBranch := w.Journal.BranchOf(w.Writer)
	switch {
	case lost:
		return "cotenant backup restore --vanished", nil
	case len(tree.Collisions) > 0 && isConflicted(status, tree.Collisions[0]): // git's conflict is settled in the editor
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
	return cmp.Or(nextCommit(w, tree, files), nextWithRemote(ctx, w, tree, tree.Ahead > 0), nextLook(w, tree)), nil
}

func isConflicted(status *git.Status, path string) bool {
	entry, _ := status.Find(path)
	return entry.Conflicted
}

func nextInResolution(ctx context.Context, w *workspace.Workspace, open *Resolution) string {
	// git diff --check fails while a conflict marker is left.
	if repo, err := git.Find(ctx, open.Dir); err == nil && repo.Git("-c", "core.whitespace=-blank-at-eol,-blank-at-eof,-space-before-tab", "diff", "--check", "HEAD").Run(ctx) != nil {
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

func nextOnBranch(ctx context.Context, w *workspace.Workspace, tree *Tree, taken journal.Branch, status *git.Status) (string, error) {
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
	if tree.Rewritten || tree.Resolving != nil || !push && tree.Behind == 0 {
		return ""
	}
	var inTheWay []Verdict
	if tree.Behind > 0 && len(tree.Paths) > 0 {
		incoming, _ := w.Repo.Git("diff", "--name-only", "--no-renames", "-z", "HEAD...@{upstream}", "--").Fields(ctx) // the pull reports a failure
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

// nextLook sends a named writer to work that may be its own. To the person, unknown work is just their editor's.
func nextLook(w *workspace.Workspace, tree *Tree) string {
	at := slices.IndexFunc(tree.Paths, func(path Verdict) bool {
		return !path.Safe && (path.Owner == Unknown || slices.Contains(path.Writers, w.Writer))
	})
	if at < 0 || !w.Named() {
		return ""
	}
	return "cotenant who " + w.Paths.Arguments(tree.Paths[at].Path)
}
