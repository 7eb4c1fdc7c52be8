package rules

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// checkMixing refuses a commit of what another writer, who is still here, has staged.
func (p pending) checkMixing(context.Context) error {
	w := p.w
	byWriter := map[string][]string{}
	for _, change := range p.Changes {
		staging, seen := p.Stagings.Of(change)
		byGit := staging.How == journal.Indirect || staging.How == journal.FromTree || staging.How == journal.Unmerged
		if partOfMerge := byGit && p.merging(); !seen || partOfMerge {
			continue
		}
		if w.ActsFor(staging.Writer) {
			staging.Writer = w.Writer
		}
		if staging.Writer == w.Writer || w.IsPresent(staging.Writer, staging.Time) {
			byWriter[staging.Writer] = append(byWriter[staging.Writer], change.Path)
		}
	}
	own := byWriter[w.Writer]
	delete(byWriter, w.Writer)
	others := slices.Sorted(maps.Keys(byWriter))
	// The person may commit one writer's staging as it stands, and an agent the person's.
	involvesPerson := !w.Named() || slices.Contains(others, writer.Person)
	onBehalf := len(own) == 0 && len(others) == 1 && !p.merging() && involvesPerson
	if len(others) == 0 || onBehalf {
		return nil
	}
	var rows, theirs []string
	for _, name := range others {
		for _, path := range byWriter[name] {
			rows = append(rows, fmt.Sprintf("%s (staged by %s)", w.Paths.Shown(path), writer.Label(name)))
			theirs = append(theirs, path)
		}
	}
	refusal := refuse("this commit would mix in what %s staged", writer.Labels(others)).About(theirs...).
		Show(text.List(rows))
	if p.merging() {
		return refusal.Fix("unstage those, which leaves them on disk: git reset -q %s", w.Paths.Pathspecs(theirs...))
	}
	return refusal.Fix("commit only your files, which leaves theirs staged: %s",
		w.Paths.Offer("commit -m MESSAGE", own...))
}
