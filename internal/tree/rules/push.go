package rules

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// A Pushing is a git push that is about to send something.
type Pushing struct {
	Remote  string // a name or a URL
	OfHead  bool   // the command leaves it to HEAD which branch goes
	Updates []RefUpdate
	// Forecast is set if the command has yet to run. The remote is then not asked, and may have commits that nobody
	// here has seen.
	Forecast bool
	// CatchUp says how to take in the remote's commits on a ref. A forecast needs none.
	CatchUp func(ref string) string
}

// A RefUpdate is what a push does to one of the remote's refs.
type RefUpdate struct {
	Ref string // in full; "" if a forecast cannot tell
	// Old is what the remote has, and New what it gets. Each is "" where the ref is missing.
	// In a forecast, Old is as last fetched, and New is a commit that is sure to stay.
	Old, New string
	Force    Force

	// Only a forecast sets these.
	InDoubt   bool   // Old or New cannot be told
	WithLease string // the command that makes this update with a lease
}

// A Force is how far a push may overwrite a ref.
type Force int

// The kinds of force.
const (
	Unforced Force = iota
	Leased         // only while the ref is as last fetched
	Blind
)

// Push refuses a push that would, or could, drop commits that are not the caller's to drop.
func Push(ctx context.Context, w *workspace.Workspace, pushing Pushing) error {
	p := pendingPush{w, pushing, sync.OnceValues(func() (map[string]string, error) {
		return w.Repo.RemoteTips(ctx, pushing.Remote, "refs/heads/*", "refs/tags/*")
	})}
	if err := p.checkBranch(ctx); err != nil {
		return err
	}
	check := p.checkUpdate
	if p.Forecast {
		check = p.checkForecast
	}
	for _, update := range p.Updates {
		if mayBeRewritten(w, update.Ref) {
			continue
		}
		if err := check(ctx, update); err != nil {
			return err
		}
	}
	return nil
}

// mayBeRewritten reports whether push.allow_force lists a ref, given in full.
func mayBeRewritten(w *workspace.Workspace, ref string) bool {
	return ref != "" && w.Config.Push.AllowForce.Match(ref)
}

// allowRewriting is the command that adds a branch, or any other ref in full, to push.allow_force.
func allowRewriting(w *workspace.Workspace, name string) string {
	return w.Paths.Offer("set", config.FileName) + " push.allow_force " + text.Quote(name) + " --append --string"
}

// A pendingPush is a push being judged for its maker.
type pendingPush struct {
	w *workspace.Workspace
	Pushing
	remoteTips func() (map[string]string, error) // before the push
}

// checkBranch refuses a push of the checked-out branch by a writer whose own branch is another.
func (p pendingPush) checkBranch(ctx context.Context) error {
	if !p.OfHead {
		return nil
	}
	taken, has := p.w.Journal.BranchOf(p.w.Writer)
	if !has {
		return RequireKnownBranch(p.w, "")
	}
	branch, err := p.w.Repo.Branch(ctx)
	if err != nil || branch == taken.Name {
		return err
	}
	return refuse("git would push %s, and your branch is %s", cmp.Or(branch, "HEAD"), taken.Name).
		Fix("push yours: cotenant push")
}

// checkForecast lets force pass only with a lease, since nothing else holds the remote to what is known of it here.
func (p pendingPush) checkForecast(ctx context.Context, update RefUpdate) error {
	if update.Force == Unforced {
		return nil
	}
	harmless, _ := p.dropsOnlyOwnOrMerged(ctx, update) // what cannot be checked is refused
	if harmless && update.Force == Leased {
		return nil
	}
	refusal := refuse("a forced push can drop other writers' commits from the remote")
	if harmless {
		refusal.Fix("this replaces only your own: %s", update.WithLease)
	}
	if update.Ref == "" || update.Ref == p.callersRef(ctx) {
		refusal.Fix("this pulls, then pushes: cotenant push")
	} else if !harmless {
		refusal.Fix("push it without force, or under a new name")
	}
	return refusal.Fix("the person can list branches and tags that may be rewritten in push.allow_force")
}

// callersRef is the branch that cotenant push would send, in full.
func (p pendingPush) callersRef(ctx context.Context) string {
	if taken, has := p.w.Journal.BranchOf(p.w.Writer); has {
		return taken.Ref()
	}
	branch, _ := p.w.Repo.Branch(ctx) // without one, no ref matches
	return "refs/heads/" + branch
}

// checkUpdate judges an update by what the remote really has.
func (p pendingPush) checkUpdate(ctx context.Context, update RefUpdate) error {
	if update.Old == "" || update.Old == update.New {
		return nil
	}
	old, err := p.w.Repo.Resolve(ctx, update.Old) // a tag's commit
	if err != nil {
		return err
	}
	if old == "" {
		return p.refuseUnfetched(ctx, update)
	}
	update.Old = old
	dropped, err := p.dropped(ctx, update)
	if err != nil || len(dropped) == 0 {
		return err
	}
	if update.Force == Leased || update.New == "" {
		if harmless, err := p.dropsOnlyOwnOrMerged(ctx, update); harmless || err != nil {
			return err
		}
	}
	return p.refuseDropping(ctx, update, dropped)
}

// branch returns the name of the branch that is updated. For any other ref it returns the full name, and false.
func (u RefUpdate) branch() (string, bool) { return strings.CutPrefix(u.Ref, "refs/heads/") }

// dropped describes the first few commits that an update takes off the remote.
// A branch must keep its commits. A deletion or a moved tag need only leave them somewhere on the remote.
func (p pendingPush) dropped(ctx context.Context, update RefUpdate) ([]string, error) {
	keepers := []string{update.New}
	if _, isBranch := update.branch(); update.New == "" || !isBranch {
		tips, err := p.remoteTips()
		if err != nil {
			return nil, err
		}
		tips = maps.Clone(tips)
		for _, other := range p.Updates {
			tips[other.Ref] = other.New
		}
		keepers = slices.Collect(maps.Values(tips))
	}
	request := update.Old + "\n"
	for _, keeper := range keepers {
		if keeper != "" {
			request += "^" + keeper + "\n"
		}
	}
	log := p.w.Repo.Git("log", "--ignore-missing", "--stdin", "-n", "31", "--format=%h %an: %s")
	listed, err := log.Input([]byte(request)).Line(ctx)
	if err != nil || listed == "" {
		return nil, err
	}
	return strings.Split(listed, "\n"), nil
}

// dropsOnlyOwnOrMerged reports whether a branch's update loses nobody else's work. A default branch may lose nothing.
func (p pendingPush) dropsOnlyOwnOrMerged(ctx context.Context, update RefUpdate) (bool, error) {
	name, isBranch := update.branch()
	if !isBranch || update.InDoubt || p.w.Repo.IsDefaultBranch(ctx, name) {
		return false, nil
	}
	if update.Old == "" {
		return true, nil
	}
	stays := update.New
	if !p.Forecast {
		defaultRef, defaultTip, err := p.w.Repo.RemoteDefault(ctx, p.Remote)
		if err != nil || defaultRef == update.Ref {
			return false, err
		}
		if stays, err = p.w.Repo.Resolve(ctx, cmp.Or(update.New, defaultTip)); stays == "" {
			return false, err
		}
	}
	return branches.MayDrop(ctx, p.w, update.Old, stays)
}

func (p pendingPush) refuseUnfetched(ctx context.Context, update RefUpdate) error {
	name, isBranch := update.branch()
	if !isBranch && p.w.Repo.Git("cat-file", "-e", update.Old).Run(ctx) == nil {
		return nil // a tag of a file or a tree holds no commits
	}
	return refuse("%s on the remote has commits that you have not fetched, and this push would drop them", name).
		Fix("%s", p.CatchUp(update.Ref)).Fix("if it may be rewritten: %s", allowRewriting(p.w, name))
}

func (p pendingPush) refuseDropping(ctx context.Context, update RefUpdate, dropped []string) error {
	name, isBranch := update.branch()
	refusal := refuse("this push would drop commits from %s on the remote", name)
	switch {
	case update.New == "":
		refusal.Fix("merge them into a branch that stays, and push that first").
			Fix("if that has been done elsewhere: git fetch")
	case isBranch && p.w.Repo.WasOnBranch(ctx, name, update.Old):
		refusal = refuse("you rewrote commits of %s that are already pushed, and this push would drop them", name)
		if update.Force != Leased && !p.w.Repo.IsDefaultBranch(ctx, name) {
			refusal.Fix("if they are all your own, push with --force-with-lease instead")
		}
	default:
		refusal.Fix("%s", p.CatchUp(update.Ref))
	}
	return refusal.Show(text.List(dropped)).Fix("if it may be rewritten: %s", allowRewriting(p.w, name))
}
