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

	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// An update is one ref of a push. An id is "" where the ref is missing.
type update struct{ ref, local, remote string }

func (h *hook) checkPush(ctx context.Context) error {
	remote, updates := "origin", parseUpdates(h.input)
	if len(h.Args) > 0 {
		remote = h.Args[0]
	}
	listing := sync.OnceValues(func() (map[string]string, error) { return h.listRemote(ctx, remote) })
	if ref := os.Getenv("PRE_COMMIT_REMOTE_BRANCH"); len(updates) == 0 && ref != "" && len(h.Args) == 0 {
		// The framework's FROM_REF is not the remote's tip when that is unfetched, so ask the remote.
		remote = cmp.Or(os.Getenv("PRE_COMMIT_REMOTE_NAME"), remote)
		tips, err := listing()
		if err != nil {
			return err
		}
		local, err := h.Repo.Resolve(ctx, cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), "HEAD"))
		if err != nil {
			return err
		}
		updates = []update{{ref, local, tips[ref]}}
	}
	for _, u := range updates {
		if u.remote == "" || u.remote == u.local || h.Config.Push.AllowForce.Match(u.ref) {
			continue
		}
		if err := h.checkUpdate(ctx, u, updates, listing); err != nil {
			return err
		}
	}
	return nil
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

func (h *hook) listRemote(ctx context.Context, remote string) (map[string]string, error) {
	out, err := h.Repo.Git("ls-remote", "--heads", "--tags", "--", remote).Line(ctx)
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		if id, ref, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			tips[strings.TrimSuffix(ref, "^{}")] = id
		}
	}
	return tips, err
}

func (h *hook) checkUpdate(ctx context.Context, u update, all []update, listing func() (map[string]string, error)) error {
	name, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
	allow := fmt.Sprintf("if it may be rewritten: cotenant set %s push.allow_force %s --append --string", h.Arguments(config.FileName), text.Quote(name))
	old, err := h.Repo.Resolve(ctx, u.remote)
	if err != nil {
		return err
	}
	if old == "" {
		return failure.New(failure.Refused, "%s on the remote has commits that you have not fetched, and this push would drop them; nothing was pushed", name).
			Fix("take them in and push: cotenant push").Fix("%s", allow)
	}
	// A branch must keep its commits. A deletion or a moved tag need only leave them somewhere on the remote.
	keepers := []string{u.local}
	if u.local == "" || !isBranch {
		tips, err := listing()
		if err != nil {
			return err
		}
		tips = maps.Clone(tips)
		for _, other := range all {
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
	dropped, err := h.Repo.Git("log", "--ignore-missing", "--stdin", "-n", "31", "--format=%h %an: %s").Input([]byte(request)).Line(ctx)
	if err != nil || dropped == "" {
		return err
	}
	refusal := failure.New(failure.Refused, "this push would drop commits from %s on the remote; nothing was pushed", name).Show(text.List(strings.Split(dropped, "\n")))
	switch {
	case u.local == "":
		refusal.Fix("merge them into a branch that stays, and push that first")
	case isBranch && h.Repo.WasOnBranch(ctx, name, old):
		refusal.Reason = fmt.Sprintf("you rewrote commits of %s that are already pushed, and this push would drop them; nothing was pushed", name)
	default:
		refusal.Fix("put yours on top of them and push: cotenant push")
	}
	return refusal.Fix("%s", allow)
}
