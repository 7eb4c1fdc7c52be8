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

// collectRefs finds the refs that hooks have made since before, and copies their objects to the shared repository.
// The stash stays behind, and so do a deletion and the move of a branch, which somebody may have checked out.
func (e *Effects) collectRefs(ctx context.Context, before map[string]string, checkedOut string) error {
	t := e.tree
	after, err := t.listRefs(ctx)
	if err != nil {
		return err
	}
	var wanted strings.Builder
	for _, name := range lists.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(after)), maps.Keys(before))) {
		branch, isBranch := strings.CutPrefix(name, "refs/heads/")
		movesBranch := isBranch && (before[name] != "" || branch == checkedOut)
		switch {
		case after[name] == before[name], name == "refs/stash": // what was stashed there is still in the checkout
		case movesBranch, after[name] == "":
			e.dropped = append(e.dropped, "change to "+text.Name(name))
		default:
			e.refs = append(e.refs, madeRef{name, before[name], after[name]})
			wanted.WriteString(after[name] + "\n")
		}
	}
	if len(e.refs) == 0 {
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
