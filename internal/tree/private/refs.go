package private

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A madeRef is a ref that hooks made or moved in a private tree.
type madeRef struct {
	name     string
	from, to string // from is "" for a new one
}

// listRefs returns the ids of the tree's refs by name, without the symbolic ones.
func (t *Tree) listRefs(ctx context.Context) (map[string]string, error) {
	listed, err := t.Repo().Git("for-each-ref", "--format=%(refname) %(objectname) %(symref)").Line(ctx)
	refs := map[string]string{}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs[fields[0]] = fields[1]
		}
	}
	return refs, err
}

// collectRefs finds the refs and stashes that hooks have made, and copies their objects to the shared repository.
// A deletion stays behind, and so does the move of a branch, on which somebody's uncommitted work may stand.
func (e *Effects) collectRefs(ctx context.Context, checkedOut string) error {
	t, before := e.tree, e.before.refs
	after, err := t.listRefs(ctx)
	if err != nil {
		return err
	}
	var wanted strings.Builder
	for _, name := range lists.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(after)), maps.Keys(before))) {
		branch, isBranch := strings.CutPrefix(name, "refs/heads/")
		switch {
		case after[name] == before[name]:
		case after[name] == "":
			e.dropped = append(e.dropped, "deletion of "+text.Name(name))
		case name == stashRef:
			if e.stashes, err = t.listStashes(ctx); err != nil {
				return err
			}
		case isBranch && (before[name] != "" || branch == checkedOut):
			e.dropped = append(e.dropped, "move of "+text.Name(name)+" to "+text.Short(after[name]))
			wanted.WriteString(after[name] + "\n") // so that the caller can still take that commit
		default:
			e.refs = append(e.refs, madeRef{name, before[name], after[name]})
			wanted.WriteString(after[name] + "\n")
		}
	}
	for _, stash := range e.stashes {
		wanted.WriteString(stash.commit + "\n")
	}
	if wanted.Len() == 0 {
		return nil
	}
	for _, id := range before {
		wanted.WriteString("^" + id + "\n")
	}
	pack, err := t.Repo().Git("pack-objects", "--quiet", "--stdout", "--revs", "--local", "--window=0").
		Input([]byte(wanted.String())).Output(ctx)
	if err != nil {
		return err
	}
	return t.w.Repo.Git("unpack-objects", "-q").Input(pack).Run(ctx)
}

// makeIn fails if somebody has given the ref another value meanwhile.
func (m madeRef) makeIn(ctx context.Context, repo *git.Repo) error {
	err := repo.Git("update-ref", "--no-deref", m.name, m.to, m.from).Run(ctx)
	if err == nil {
		return nil
	}
	if now, _ := repo.Git("rev-parse", "--quiet", "--verify", m.name).Line(ctx); now == m.to { // as after two fetches
		return nil
	}
	return err
}

const stashRef = "refs/stash"

// A madeStash is a stash that hooks left. A private tree starts with none.
type madeStash struct{ commit, message string }

func (t *Tree) listStashes(ctx context.Context) (stashes []madeStash, err error) {
	listed, err := t.Repo().Git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", stashRef, "--").Line(ctx)
	for line := range strings.Lines(listed) {
		commit, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		stashes = append(stashes, madeStash{commit, t.paths.rewriteBack(message)})
	}
	slices.Reverse(stashes)
	return stashes, err
}

// makeStash adds a stash to the shared ones, as the caller's. A later hook's git stash pop would else take a neighbour's.
func (e *Effects) makeStash(ctx context.Context, stash madeStash) error {
	w := e.tree.w
	w.Console.WarnIfUnjournalled(w.Journal.AddStash(stash.commit, w.Writer))
	err := w.Repo.Git("stash", "store", "--message="+stash.message, stash.commit).Run(ctx)
	if err == nil {
		w.Console.Note("the %s hook left a stash, here too: %s", e.event, text.Name(stash.message))
	}
	return err
}
