package branches

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Survey is what three git processes tell of any number of branches.
type Survey struct {
	Tips map[string]string // of the local and remote-tracking branches, by full name

	inUpstream map[string]string   // the tips of the local branches that the upstream contains
	upstream   map[string]git.Blob // its version of each file that a branch changes
}

// NewSurvey looks at some branches beside the commit upstream, which may be "".
func NewSurvey(
	ctx context.Context, w *workspace.Workspace, all []journal.Branch, upstream string,
) (survey Survey, err error) {
	if len(all) == 0 {
		return survey, nil
	}
	if survey.Tips, err = w.Repo.RefTips(ctx, "refs/heads", "refs/remotes"); err != nil || upstream == "" {
		return survey, err
	}
	if survey.inUpstream, err = w.Repo.RefTips(ctx, "--merged="+upstream, "refs/heads"); err != nil {
		return survey, err
	}
	survey.upstream, err = w.Repo.BlobsAt(ctx, upstream, ChangedPaths(all))
	return survey, err
}

// MayBeMerged reports whether the upstream has a branch's commits, or has changed one of its files.
func (s Survey) MayBeMerged(branch journal.Branch) bool {
	hasChanged := func(change git.Change) bool { return s.upstream[change.Path] != change.Old }
	return s.inUpstream[branch.Ref()] != "" || s.upstream != nil && slices.ContainsFunc(branch.Changes, hasChanged)
}

// IsPlainlyMerged reports whether the upstream has a branch's commits, or all of its files just as it has them.
func (s Survey) IsPlainlyMerged(branch journal.Branch) bool {
	differs := func(change git.Change) bool { return s.upstream[change.Path] != change.New }
	hasItsFiles := s.upstream != nil && len(branch.Changes) > 0 && !slices.ContainsFunc(branch.Changes, differs)
	if branch.Stacked && strings.HasPrefix(branch.Base, "refs/heads/") { // it may only take out what the lower one adds
		hasItsFiles = false
	}
	return branch.Tip != branch.Fork && s.inUpstream[branch.Ref()] == branch.Tip || hasItsFiles && s.IsPushed(branch)
}

// IsPushed reports whether a branch's tip is the one that was last pushed, or that a remote's branch of its name has.
func (s Survey) IsPushed(branch journal.Branch) bool {
	for ref, tip := range s.Tips {
		rest, isRemote := strings.CutPrefix(ref, "refs/remotes/")
		if _, name, _ := strings.Cut(rest, "/"); isRemote && name == branch.Name && tip == branch.Tip {
			return true
		}
	}
	return branch.Pushed == branch.Tip
}
