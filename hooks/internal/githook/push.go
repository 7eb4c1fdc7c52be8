package githook

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// checkPush describes to the rules what git is about to send.
func (h *hook) checkPush(ctx context.Context) error {
	pushing := rules.Pushing{
		Remote: h.pushTarget(), OfHead: h.command.PushesByDefault(),
		CatchUp: func(ref string) string { return h.catchUp(ctx, ref) },
	}
	var err error
	if pushing.Updates, err = h.pushedRefs(ctx); err != nil {
		return err
	}
	err = rules.Push(ctx, h.w, pushing)
	if failure.Is(err, failure.Refused) && h.fetchDeleted(ctx, pushing) {
		err = rules.Push(ctx, h.w, pushing) // a branch may have been merged on the server since the last fetch
	}
	if failure.Is(err, failure.Refused) {
		return failure.From(err).WithOutcome("nothing was pushed")
	} else if err != nil {
		return err
	}
	h.shareNotes(ctx, pushing)
	h.noteOffered(ctx, pushing)
	return nil
}

// pushTarget is where the push goes, which need not be where fetches come from.
func (h *hook) pushTarget() string {
	if len(h.Args) > 0 {
		return h.Args[len(h.Args)-1]
	}
	return cmp.Or(os.Getenv("PRE_COMMIT_REMOTE_URL"), "origin")
}

// pushedRefs reads the hook's input, or the variables that the pre-commit framework gives in its place.
func (h *hook) pushedRefs(ctx context.Context) ([]rules.RefUpdate, error) {
	updates, ref := parseUpdates(h.input, h.force()), os.Getenv("PRE_COMMIT_REMOTE_BRANCH")
	if len(updates) > 0 || len(h.Args) > 0 || ref == "" {
		return updates, nil
	}
	// The framework's FROM_REF is not the remote's tip when that is unfetched, so ask the remote.
	tips, err := h.w.Repo.RemoteTips(ctx, h.pushTarget(), "refs/heads/*", "refs/tags/*")
	if err != nil {
		return nil, err
	}
	source := cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), "HEAD")
	local, err := h.w.Repo.Resolve(ctx, source)
	return []rules.RefUpdate{{Ref: ref, Old: tips[ref], New: local, Force: h.force()}}, err
}

// force is the strongest that the command asks for. Git does not tell a hook which refspec an update came from.
func (h *hook) force() rules.Force {
	hasPlus := func(refspec string) bool { return strings.HasPrefix(refspec, "+") }
	switch {
	case h.command.Has("force", "mirror") || slices.ContainsFunc(h.command.Operands, hasPlus):
		return rules.Blind
	case h.command.Has("force-with-lease"):
		return rules.Leased
	}
	return rules.Unforced
}

// parseUpdates splits each line from the right, as the local ref may be any expression.
func parseUpdates(input []byte, force rules.Force) (updates []rules.RefUpdate) {
	id := func(field string) string {
		if git.IsZeroID(field) {
			return ""
		}
		return field
	}
	for line := range strings.Lines(string(input)) {
		if fields := strings.Fields(line); len(fields) >= 4 {
			fields = fields[len(fields)-3:]
			updates = append(updates, rules.RefUpdate{
				New: id(fields[0]), Ref: fields[1], Old: id(fields[2]), Force: force,
			})
		}
	}
	return updates
}

// fetchDeleted gets the commits of the refs that a push deletes, and of the remote's default branch.
// It moves none of our refs, and reports whether it fetched.
func (h *hook) fetchDeleted(ctx context.Context, pushing rules.Pushing) bool {
	var refs []string
	for _, update := range pushing.Updates {
		if update.New == "" && update.Old != "" {
			refs = append(refs, update.Ref)
		}
	}
	fetch := []string{
		"fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune", "--no-recurse-submodules",
		"--no-auto-gc", "--", pushing.Remote, "HEAD",
	}
	return len(refs) > 0 && h.w.Repo.Git(append(fetch, refs...)...).Run(ctx) == nil
}

// shareNotes sends the notes ahead of their commits, as no hook runs after a push.
func (h *hook) shareNotes(ctx context.Context, pushing rules.Pushing) {
	var tips []string
	for _, update := range pushing.Updates {
		if update.New != "" && strings.HasPrefix(update.Ref, "refs/heads/") {
			tips = append(tips, update.New)
		}
	}
	if len(tips) > 0 && !h.command.Has("dry-run") {
		blame.NoteUnpushed(ctx, h.w, tips...)
		blame.PushNotes(ctx, h.w, pushing.Remote)
	}
}

// catchUp says how to take in the remote's commits on a ref.
// It offers cotenant push only where that would update this same ref.
func (h *hook) catchUp(ctx context.Context, ref string) string {
	remote := os.Getenv("PRE_COMMIT_REMOTE_NAME")
	if len(h.Args) > 0 {
		remote = h.Args[0]
	}
	branch, _ := h.w.Repo.Branch(ctx)
	settings, _ := h.w.Repo.Settings(ctx)
	usual := cmp.Or(settings.PushRemote(branch), "origin")
	if ref == "refs/heads/"+branch && cmp.Or(remote, usual) == usual {
		return "put yours on top of them and push: cotenant push"
	}
	return "put what you are pushing on top of them first; to get them: git fetch " +
		text.Quote(cmp.Or(remote, h.pushTarget()), ref)
}
