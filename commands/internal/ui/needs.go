package ui

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/provenance"
)

// A need is a provenance.Need as the page takes it.
type need struct {
	Kind      provenance.NeedKind `json:"kind"`
	Subject   string              `json:"subject"`
	Detail    string              `json:"detail"`
	Writers   []string            `json:"writers"`
	Paths     []string            `json:"paths"`
	File      string              `json:"file,omitempty"` // the id of its only path
	Versions  []version           `json:"versions,omitempty"`
	MixedEnds bool                `json:"mixed_ends,omitempty"`
	Actions   []provenance.Action `json:"actions"`
}

// A version is one column of an overlap. Of a long one it holds the part where the versions begin to differ.
type version struct {
	Writer    string            `json:"writer"`
	Committed bool              `json:"committed,omitempty"`
	OnDisk    bool              `json:"on_disk,omitempty"`
	Lines     [][]string        `json:"lines"` // each in parts; null if they cannot be shown
	Before    int               `json:"before,omitempty"`
	After     int               `json:"after,omitempty"`
	Keep      provenance.Action `json:"keep,omitzero"`
}

func describeNeeds(all []provenance.Need) []need {
	needs := make([]need, len(all))
	for i, one := range all {
		needs[i] = need{
			Kind: one.Kind, Subject: visible(one.Subject), Detail: visible(one.Detail),
			Writers: append([]string{}, one.Writers...), Paths: allVisible(one.Paths), Actions: one.Actions,
		}
		if len(one.Paths) == 1 {
			needs[i].File = idOf(one.Paths[0])
		}
		needs[i].Versions, needs[i].MixedEnds = describeVersions(one.Versions)
	}
	return needs
}

// describeVersions marks each version against the one before, and the committed one against the first writer's.
func describeVersions(all []provenance.Version) (versions []version, mixedEnds bool) {
	const context, mostLines, mostBytes = 2, 60, 2 << 20
	var sawLF, sawCRLF bool
	for i, one := range all {
		shown := version{Writer: one.Writer, Committed: one.Committed, OnDisk: one.OnDisk, Keep: one.Keep}
		if one.Lines != nil {
			// The last writer's change is what is to be decided, so that is where a long block is shown.
			if len(one.Lines) > mostLines {
				shown.Before = min(max(0, sharedLines(all[len(all)-2].Lines, all[len(all)-1].Lines)-context), len(one.Lines)-1)
			}
			excerpt := func(lines []string) []string {
				return lines[min(len(lines), shown.Before):min(len(lines), shown.Before+mostLines)]
			}
			shown.Lines = [][]string{}
			size := 0
			for _, row := range patch.Against(excerpt(all[max(i-1, 1-i)].Lines), excerpt(one.Lines)) {
				if size += len(row.Text); size > mostBytes {
					break
				}
				shown.Lines = append(shown.Lines, parts(row))
			}
			shown.After = len(one.Lines) - shown.Before - len(shown.Lines)
		}
		isCRLF := func(line string) bool { return strings.HasSuffix(line, "\r\n") }
		sawCRLF = sawCRLF || slices.ContainsFunc(one.Lines, isCRLF)
		sawLF = sawLF || slices.ContainsFunc(one.Lines, func(line string) bool { return !isCRLF(line) })
		versions = append(versions, shown)
	}
	return versions, sawLF && sawCRLF
}

func sharedLines(a, b []string) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}
