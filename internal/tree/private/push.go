package private

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
)

// Push runs the pre-push hooks for the refs that call.Input lists, once in a tree of each commit that a branch is pushed to.
// Tags and deletions go along with the first.
func (h *Hooks) Push(ctx context.Context, call git.HookCall) error {
	for _, group := range h.byCommit(ctx, string(call.Input)) {
		call.Input = []byte(group.lines)
		_, err := h.inTree(ctx, group.content, func(tree *Tree) error { return h.Run(ctx, tree, call) })
		if err != nil {
			return withOutcome(err, "nothing was pushed")
		}
	}
	return nil
}

// A refGroup is the refs of a push for which the hooks run once, in one tree.
type refGroup struct {
	content Content
	lines   string
}

func (h *Hooks) byCommit(ctx context.Context, input string) []refGroup {
	var groups []refGroup
	var others, firstTagged string
	for line := range strings.Lines(input) {
		fields := strings.Fields(line) // the local ref, its id, the remote ref and its id
		if len(fields) < 4 || git.IsZeroID(fields[len(fields)-3]) {
			others += line
			continue
		}
		id, toBranch := fields[len(fields)-3], strings.HasPrefix(fields[len(fields)-2], "refs/heads/")
		if !toBranch {
			others, firstTagged = others+line, cmp.Or(firstTagged, id)
			continue
		}
		at := slices.IndexFunc(groups, func(group refGroup) bool { return group.content.Parent == id })
		if at < 0 {
			at, groups = len(groups), append(groups, refGroup{content: h.contentOf(id, fields[0])})
		}
		groups[at].lines += line
	}
	if len(groups) == 0 {
		commit, _ := h.shared.Workspace.Repo.Resolve(ctx, cmp.Or(firstTagged, "HEAD")) // a tag may be of no commit
		groups = []refGroup{{content: h.contentOf(cmp.Or(commit, h.status.Head), "")}}
	}
	groups[0].lines += others
	return groups
}

// contentOf is a commit, on the branch that it is pushed from if there is one.
func (h *Hooks) contentOf(commit, localRef string) Content {
	if branch, found := strings.CutPrefix(localRef, "refs/heads/"); found {
		return Content{Parent: commit, Branch: branch}
	}
	if commit == h.status.Head {
		return Content{Parent: commit, Branch: h.status.Branch}
	}
	return Content{Parent: commit}
}
