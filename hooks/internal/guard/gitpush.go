package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// push describes a git push to the rules. It goes by what was last fetched, as the guard never asks a remote.
func (g *gitCall) push(ctx context.Context) error {
	pushing := rules.Pushing{OfHead: g.PushesByDefault(), Forecast: true}
	if !g.Has("dry-run") {
		pushing.Updates = g.forcedUpdates(ctx)
	}
	return rules.Push(ctx, g.w, pushing)
}

// forcedUpdates leaves out what is not forced: git itself refuses to drop commits there, and pre-push judges deletions.
func (g *gitCall) forcedUpdates(ctx context.Context) (updates []rules.RefUpdate) {
	force := rules.Unforced
	if g.Has("force", "mirror") {
		force = rules.Blind
	} else if g.Has("force-with-lease") {
		force = rules.Leased
	}
	if g.Has("mirror", "all") {
		return []rules.RefUpdate{{Force: force, InDoubt: true}}
	}
	if g.Has("tags") && force == rules.Blind {
		updates = append(updates, rules.RefUpdate{Ref: "refs/tags/*", Force: force, InDoubt: true})
	}
	for _, refspec := range g.refspecs(ctx, force) {
		if refspec, plus := strings.CutPrefix(refspec, "+"); plus {
			updates = append(updates, g.update(ctx, refspec, rules.Blind))
		} else if force != rules.Unforced {
			updates = append(updates, g.update(ctx, refspec, force))
		}
	}
	return updates
}

// refspecs returns what a push sends, with "tag NAME", --delete and the default spelled out.
func (g *gitCall) refspecs(ctx context.Context, force rules.Force) (refspecs []string) {
	for words := g.Operands[min(1, len(g.Operands)):]; len(words) > 0; words = words[1:] {
		refspec := words[0]
		if refspec == "tag" && len(words) > 1 {
			words = words[1:]
			refspec = "refs/tags/" + words[0]
		}
		if g.Has("delete") {
			refspec = ":" + refspec
		}
		refspecs = append(refspecs, refspec)
	}
	if len(refspecs) > 0 || g.Has("tags") || force == rules.Unforced {
		return refspecs
	}
	// With push.default = upstream, the branch may have another name on the remote.
	branch, _ := g.w.Repo.Branch(ctx)
	tracking := "refs/remotes/" + g.pushRemote(ctx, branch) + "/"
	if name, found := strings.CutPrefix(g.w.Repo.FullName(ctx, "@{push}"), tracking); found && name != branch {
		return []string{"HEAD:" + name}
	}
	return []string{"HEAD"}
}

func (g *gitCall) update(ctx context.Context, refspec string, force rules.Force) rules.RefUpdate {
	source, destination := refspec, ""
	if colon := strings.LastIndexByte(refspec, ':'); colon >= 0 {
		source, destination = refspec[:colon], refspec[colon+1:]
	}
	update := rules.RefUpdate{Ref: g.destinationRef(ctx, source, destination), Force: force, InDoubt: true}
	leaseNamesCommit := strings.Contains(g.Value("force-with-lease"), ":")
	if strings.HasPrefix(update.Ref, "refs/tags/") && force == rules.Leased && !leaseNamesCommit {
		update.Force = rules.Unforced // no ref here tracks a tag, so the lease holds only if the remote lacks it
	}
	branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/")
	remote := g.pushRemote(ctx, branch)
	if !isBranch || leaseNamesCommit || !shell.Known(remote+refspec) {
		return update
	}
	update.WithLease = "git push --force-with-lease " + text.Quote(remote, refspec)
	if update.Old, _ = g.w.Repo.Resolve(ctx, "refs/remotes/"+remote+"/"+branch); update.Old == "" {
		remotes, _ := g.w.Repo.Remotes(ctx)
		update.InDoubt = !slices.Contains(remotes, remote)
		return update
	}
	update.New = g.sureToStay(ctx, remote, source)
	update.InDoubt = update.New == ""
	return update
}

// destinationRef returns the full name of the remote's ref that a refspec updates, or "" if that cannot be told.
func (g *gitCall) destinationRef(ctx context.Context, source, destination string) string {
	if isHead := source == "HEAD" || source == "@"; isHead && destination == "" {
		destination, _ = g.w.Repo.Branch(ctx)
		source = ""
	}
	name := cmp.Or(destination, source)
	if name == "" || strings.HasPrefix(name, "refs/") {
		return name
	}
	if !shell.Known(name) {
		return "refs/heads/" + name
	}
	// A short name is a ref that the remote has already, or else one of the source's kind.
	if destination != "" && g.resolves(ctx, "refs/remotes/"+g.pushRemote(ctx, name)+"/"+name) {
		return "refs/heads/" + name
	}
	if local := g.w.Repo.FullName(ctx, name); strings.HasPrefix(local, "refs/tags/") {
		return local
	}
	if shell.Known(source) && strings.HasPrefix(g.w.Repo.FullName(ctx, source), "refs/tags/") {
		return "refs/tags/" + name
	}
	return "refs/heads/" + strings.TrimPrefix(name, "heads/")
}

// sureToStay returns a commit that the remote will have after a push of source, or "".
func (g *gitCall) sureToStay(ctx context.Context, remote, source string) string {
	candidates := []string{source}
	// After a deletion, or an amend or a rebase earlier in the command, only the default branch is sure to stay.
	if g.headMoved || source == "" {
		candidates = []string{remote + "/HEAD", remote + "/main", remote + "/master"}
	}
	for _, candidate := range candidates {
		if commit, _ := g.w.Repo.Resolve(ctx, candidate); commit != "" {
			return commit
		}
	}
	return ""
}

func (g *gitCall) pushRemote(ctx context.Context, branch string) string {
	if len(g.Operands) > 0 {
		return g.Operands[0]
	}
	settings, _ := g.settings(ctx) // git will fail on them too
	return cmp.Or(settings.PushRemote(branch), "origin")
}
