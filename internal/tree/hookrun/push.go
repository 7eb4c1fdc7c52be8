package hookrun

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/private"
)

// Push runs the pre-push hooks for the refs that call.Input lists. In private trees they run once for each commit
// that a branch is pushed to, and tags and deletions go along with the first.
func (s *Site) Push(ctx context.Context, call Call) error {
	if !s.IsPrivate() {
		_, err := s.runMasked(ctx, call, nil)
		return withOutcome(err, "nothing was pushed")
	}
	for _, group := range s.byCommit(ctx, string(call.Input)) {
		call.Input = []byte(group.lines)
		run := func(tree *private.Tree) error { return s.startPrivate(ctx, tree, call, nil) }
		effects, err := s.inPrivateTree(ctx, group.content, run)
		if err := cmp.Or(err, effects.BringBack(ctx)); err != nil {
			return withOutcome(err, "nothing was pushed")
		}
	}
	return nil
}

func withOutcome(err error, outcome string) error {
	if err == nil {
		return nil
	}
	return failure.From(err).WithOutcome(outcome)
}

// AroundGitPush is for a git push in the shared tree, which calls the pre-push hooks itself.
// push gets the variables that put those hooks behind the mask.
func (r *Runner) AroundGitPush(ctx context.Context, push func(env []string) error) error {
	if !r.Has(PrePush) {
		return push([]string{insideVariable(r.w.Repo), r.writerVariable()})
	}
	_, err := r.behindMask(ctx, Call{Event: PrePush}, r.w.Repo, nil, push)
	return err
}

// A refGroup is the refs of a push for which the hooks run once, in one tree.
type refGroup struct {
	content private.Content
	lines   string
}

func (s *Site) byCommit(ctx context.Context, input string) []refGroup {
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
			at, groups = len(groups), append(groups, refGroup{content: s.contentOf(id, fields[0])})
		}
		groups[at].lines += line
	}
	if len(groups) == 0 {
		commit, _ := s.w.Repo.Resolve(ctx, cmp.Or(firstTagged, "HEAD")) // a tag may be of no commit
		groups = []refGroup{{content: s.contentOf(cmp.Or(commit, s.status.Head), "")}}
	}
	groups[0].lines += others
	return groups
}

// contentOf is a commit, on the branch that it is pushed from if there is one.
func (s *Site) contentOf(commit, localRef string) private.Content {
	if branch, found := strings.CutPrefix(localRef, "refs/heads/"); found {
		return private.Content{Parent: commit, Branch: branch}
	}
	if commit == s.status.Head {
		return private.Content{Parent: commit, Branch: s.status.Branch}
	}
	return private.Content{Parent: commit}
}
