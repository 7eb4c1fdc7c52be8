package githook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// An update is one ref of a push. An id is "" where the ref is missing.
type update struct{ ref, local, remote string }

// A push is what git is about to send.
type push struct {
	*hook
	remote  string // where it goes, which need not be where fetches come from
	updates []update
	tips    func() (map[string]string, error) // the remote's refs before the push
}

func (h *hook) checkPush(ctx context.Context) error {
	if h.command.PushesByDefault() {
		if err := rules.CheckPushOfHead(ctx, h.w); err != nil {
			return failure.From(err).WithOutcome("nothing was pushed")
		}
	}
	p := &push{hook: h, remote: cmp.Or(os.Getenv("PRE_COMMIT_REMOTE_URL"), "origin"), updates: parseUpdates(h.input)}
	if len(h.Args) > 0 {
		p.remote = h.Args[len(h.Args)-1]
	}
	p.tips = sync.OnceValues(func() (map[string]string, error) {
		return h.w.Repo.RemoteTips(ctx, p.remote, "refs/heads/*", "refs/tags/*")
	})
	if ref := os.Getenv("PRE_COMMIT_REMOTE_BRANCH"); len(p.updates) == 0 && ref != "" && len(h.Args) == 0 {
		// The framework's FROM_REF is not the remote's tip when that is unfetched, so ask the remote.
		tips, err := p.tips()
		if err != nil {
			return err
		}
		local, err := h.w.Repo.Resolve(ctx, cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), "HEAD"))
		if err != nil {
			return err
		}
		p.updates = []update{{ref, local, tips[ref]}}
	}
	for _, u := range p.updates {
		if u.remote == "" || u.remote == u.local || h.w.Config.Push.AllowForce.Match(u.ref) {
			continue
		}
		err := p.checkUpdate(ctx, u)
		if u.local == "" && failure.Is(err, failure.Refused) && p.fetchCommits(ctx, "HEAD", u.ref) == nil {
			err = p.checkUpdate(ctx, u) // it may have been merged on the server since the last fetch
		}
		if err != nil {
			return err
		}
	}
	p.shareNotes(ctx)
	return nil
}

// shareNotes sends the notes ahead of their commits, as no hook runs after a push.
func (p *push) shareNotes(ctx context.Context) {
	var tips []string
	for _, u := range p.updates {
		if u.local != "" && strings.HasPrefix(u.ref, "refs/heads/") {
			tips = append(tips, u.local)
		}
	}
	if len(tips) > 0 && !p.command.Has("dry-run") {
		blame.NoteUnpushed(ctx, p.w, tips...)
		blame.PushNotes(ctx, p.w, p.remote)
	}
}

// fetchCommits gets the objects behind the remote's refs, and moves none of ours.
func (p *push) fetchCommits(ctx context.Context, refs ...string) error {
	fetch := []string{"fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-gc", "--", p.remote}
	return p.w.Repo.Git(append(fetch, refs...)...).Run(ctx)
}

// parseUpdates splits each line from the right, as the local ref may be any expression.
func parseUpdates(input []byte) []update {
	id := func(field string) string {
		if git.IsZeroID(field) {
			return ""
		}
		return field
	}
	var updates []update
	for line := range strings.Lines(string(input)) {
		if fields := strings.Fields(line); len(fields) >= 4 {
			fields = fields[len(fields)-3:]
			updates = append(updates, update{ref: fields[1], local: id(fields[0]), remote: id(fields[2])})
		}
	}
	return updates
}

func (p *push) checkUpdate(ctx context.Context, u update) error {
	name, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
	allow := "if it may be rewritten: " + rules.AllowForce(p.w, name)
	old, err := p.w.Repo.Resolve(ctx, u.remote)
	if err != nil {
		return err
	}
	if old == "" {
		if !isBranch && p.w.Repo.Git("cat-file", "-e", u.remote).Run(ctx) == nil { // a tag of a file or tree holds no commits
			return nil
		}
		return failure.New(failure.Refused, "%s on the remote has commits that you have not fetched, and this push would drop them; nothing was pushed", name).
			Fix("%s", p.catchUp(ctx, u)).Fix("%s", allow)
	}
	// A branch must keep its commits. A deletion or a moved tag need only leave them somewhere on the remote.
	keepers := []string{u.local}
	if u.local == "" || !isBranch {
		tips, err := p.tips()
		if err != nil {
			return err
		}
		tips = maps.Clone(tips)
		for _, other := range p.updates {
			tips[other.ref] = other.local
		}
		keepers = slices.Collect(maps.Values(tips))
	}
	request := old + "\n"
	for _, keeper := range keepers {
		if keeper != "" {
			request += "^" + keeper + "\n"
		}
	}
	dropped, err := p.w.Repo.Git("log", "--ignore-missing", "--stdin", "-n", "31", "--format=%h %an: %s").Input([]byte(request)).Line(ctx)
	if err != nil || dropped == "" {
		return err
	}
	if isBranch {
		if harmless, err := p.dropsOnlyOwnOrMerged(ctx, u, old); harmless || err != nil {
			return err
		}
	}
	refusal := failure.New(failure.Refused, "this push would drop commits from %s on the remote; nothing was pushed", name).Show(text.List(strings.Split(dropped, "\n")))
	switch {
	case u.local == "":
		refusal.Fix("merge them into a branch that stays, and push that first").Fix("if that has been done elsewhere: git fetch")
	case isBranch && p.w.Repo.WasOnBranch(ctx, name, old):
		refusal.Reason = fmt.Sprintf("you rewrote commits of %s that are already pushed, and this push would drop them; nothing was pushed", name)
		if !p.command.Has("force-with-lease") && !p.w.Repo.IsDefaultBranch(ctx, name) {
			refusal.Fix("if they are all your own, push with --force-with-lease instead")
		}
	default:
		refusal.Fix("%s", p.catchUp(ctx, u))
	}
	return refusal.Fix("%s", allow)
}

// dropsOnlyOwnOrMerged reports whether an update with a lease, or a deletion, loses nobody else's work. The default branch may lose nothing.
func (p *push) dropsOnlyOwnOrMerged(ctx context.Context, u update, old string) (bool, error) {
	leased := p.command.Has("force-with-lease") && !p.command.Has("force", "mirror") &&
		!slices.ContainsFunc(p.command.Operands, func(refspec string) bool { return strings.HasPrefix(refspec, "+") })
	if u.local != "" && !leased || p.w.Repo.IsDefaultBranch(ctx, git.ShortName(u.ref)) {
		return false, nil
	}
	defaultRef, defaultTip, err := p.w.Repo.RemoteDefault(ctx, p.remote)
	if err != nil || defaultRef == u.ref {
		return false, err
	}
	stays, err := p.w.Repo.Resolve(ctx, cmp.Or(u.local, defaultTip))
	if stays == "" {
		return false, err
	}
	return branches.MayDrop(ctx, p.w, old, stays)
}

// catchUp says how to take the remote's commits in. cotenant push is offered only where it would make this same update.
func (p *push) catchUp(ctx context.Context, u update) string {
	remote := os.Getenv("PRE_COMMIT_REMOTE_NAME")
	if len(p.Args) > 0 {
		remote = p.Args[0]
	}
	branch, _ := p.w.Repo.Branch(ctx)
	settings, _ := p.w.Repo.Settings(ctx)
	usual := cmp.Or(settings.PushRemote(branch), "origin")
	if u.ref == "refs/heads/"+branch && cmp.Or(remote, usual) == usual {
		return "put yours on top of them and push: cotenant push"
	}
	return "put what you are pushing on top of them first; to get them: git fetch " + text.Quote(cmp.Or(remote, p.remote), u.ref)
}
