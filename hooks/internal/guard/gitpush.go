package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

func (g *gitCall) push(ctx context.Context) error {
	if g.PushesByDefault() {
		if err := rules.CheckPushOfHead(ctx, g.w); err != nil {
			return err
		}
	}
	refspecs := g.Operands[min(1, len(g.Operands)):]
	if len(refspecs) == 0 {
		refspecs = []string{"HEAD"}
	}
	for _, refspec := range refspecs {
		refspec, plus := strings.CutPrefix(refspec, "+")
		blind := plus || g.Has("force", "mirror")
		if !blind && !g.Has("force-with-lease") || g.Has("dry-run") {
			continue
		}
		source, _, _ := strings.Cut(refspec, ":")
		destination := strings.TrimPrefix(refspec[strings.LastIndexByte(refspec, ':')+1:], "refs/heads/")
		if destination == "HEAD" {
			destination, _ = g.w.Repo.Branch(ctx)
		}
		if !g.Has("mirror", "all") && g.w.Config.Push.AllowForce.Match(destination) {
			continue
		}
		refusal := deny("a forced push can drop other writers' commits from the remote")
		if !g.Has("mirror", "all") && g.dropsOnlyOwnOrMerged(ctx, source, destination) {
			if !blind {
				continue
			}
			refusal.Fix("this replaces only your own: git push --force-with-lease %s", text.Quote(g.pushRemote(ctx, destination), refspec))
		}
		return refusal.Fix("this pulls, then pushes: cotenant push").Fix("the person can list branches that may be rewritten in push.allow_force")
	}
	return nil
}

func (g *gitCall) pushRemote(ctx context.Context, branch string) string {
	if len(g.Operands) > 0 {
		return g.Operands[0]
	}
	settings, _ := g.settings(ctx) // git will fail on them too
	return cmp.Or(settings.PushRemote(branch), "origin")
}

// dropsOnlyOwnOrMerged judges a push by the remote's branch as it was last fetched, which is what a lease holds it to.
func (g *gitCall) dropsOnlyOwnOrMerged(ctx context.Context, source, destination string) bool {
	remote := g.pushRemote(ctx, destination)
	explicitLease := strings.Contains(g.Value("force-with-lease"), ":")
	if !shell.Known(remote+source+destination) || destination == "" || explicitLease || g.w.Repo.IsDefaultBranch(ctx, destination) {
		return false
	}
	old, _ := g.w.Repo.Resolve(ctx, "refs/remotes/"+remote+"/"+destination)
	if old == "" { // a lease then holds only if the remote has no such branch
		remotes, _ := g.w.Repo.Remotes(ctx)
		return slices.Contains(remotes, remote) && !strings.HasPrefix(destination, "refs/")
	}
	// After an amend or a rebase earlier in the command, only what the default branch has is sure to stay.
	candidates := []string{source}
	if g.headMoved || source == "" {
		candidates = []string{remote + "/HEAD", remote + "/main", remote + "/master"}
	}
	for _, candidate := range candidates {
		if stays, _ := g.w.Repo.Resolve(ctx, candidate); stays != "" {
			harmless, _ := branches.MayDrop(ctx, g.w, old, stays)
			return harmless
		}
	}
	return false
}
