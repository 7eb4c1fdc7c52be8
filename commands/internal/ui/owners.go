package ui

import (
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
)

// An owner is whose a line is, as who --lines says.
type owner struct {
	Writers []string `json:"writers"`
	Maybe   []string `json:"maybe,omitempty"`
	Likely  bool     `json:"likely,omitempty"`
	Branch  string   `json:"branch,omitempty"`
}

// owners fits the lines of who --lines to the rows of git's patch. The two may pick different ones of some equal lines,
// and only git lists a moved line.
type owners struct {
	byText map[lineText][]provenance.Line
	movers []string // those who moved lines, or changed the file as a whole
}

type lineText struct {
	deleted bool
	text    string
}

func textOf(deleted bool, line string) lineText {
	return lineText{deleted, strings.TrimRight(strings.TrimPrefix(line, text.BOM), "\r")}
}

// ownersOf returns nil for a file whose lines are all one owner's, or that is too large to attribute in little memory.
func (r *review) ownersOf(ctx context.Context, caller provenance.Caller, listed *file, f *patch.File) (*owners, error) {
	const mostBytes, mostRows = 2 << 20, 100_000
	known := r.owners[f.Path]
	if known != nil || listed.hasOneOwner() || f.Rows == 0 || f.Rows > mostRows || listed.size > mostBytes {
		return known, nil
	}
	verdicts, err := provenance.Who(ctx, caller, []string{f.Path}, provenance.WhoOptions{Lines: true})
	if err != nil {
		return nil, err
	}
	known = &owners{byText: map[lineText][]provenance.Line{}}
	for _, verdict := range verdicts.Paths {
		for _, line := range verdict.Lines {
			if key := textOf(line.Change == provenance.Deleted, line.Text); line.Number > 0 {
				known.byText[key] = append(known.byText[key], line)
			} else {
				known.movers = lists.Distinct(append(known.movers, line.Writers...))
			}
		}
	}
	clear(r.owners) // a batch may have many large files
	r.owners[f.Path] = known
	return known, nil
}

func (o *owners) of(row patch.Row) *owner {
	if o == nil {
		return nil
	}
	number, equal := max(row.Old, row.New), o.byText[textOf(row.Kind == patch.Deleted, row.Text)]
	if len(equal) == 0 {
		return &owner{Writers: append([]string{}, o.movers...), Likely: len(o.movers) > 1}
	}
	distance := func(line provenance.Line) int { return max(line.Number-number, number-line.Number) }
	nearest := equal[0]
	for _, line := range equal {
		if distance(line) < distance(nearest) {
			nearest = line
		}
	}
	return &owner{nearest.Writers, nearest.Maybe, nearest.Confidence == provenance.Likely, nearest.Branch}
}
