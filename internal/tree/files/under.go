package files

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/ledger"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

// AppendUnder adds an entry at the end of what stands directly below the first heading with a given text.
func (t *Target) AppendUnder(ctx context.Context, heading string, entry []byte, stamp bool) error {
	entry = bytes.TrimRight(bytes.TrimPrefix(entry, []byte(text.BOM)), "\r\n")
	if len(bytes.TrimSpace(entry)) == 0 {
		return errEmptyEntry()
	}
	insert := func(old snapshot.File) ([]byte, error) {
		texts := lines.Split(lines.Ended(old.Content))
		headings := headingsOf(texts)
		at := slices.IndexFunc(headings, func(h section) bool { return h.isCalled(heading) })
		if at < 0 {
			return nil, t.lacksHeading(heading, headings)
		}
		end := len(texts)
		if at+1 < len(headings) {
			end = headings[at+1].start
		}
		added := entry
		if stamp {
			added = ledger.Stamp(entry, time.Now(), t.Workspace.Writer, false)
		}
		return insertEntry(texts, headings[at].body, end, string(added)), nil
	}
	_, err := t.replace(ctx, replacement{
		kind: journal.Update, note: "under " + text.Clip(heading, 60), edit: insert, onlyAdds: true,
	})
	return err
}

// A section begins at a heading, in Markdown's way or underlined.
type section struct {
	title       string // as written
	start, body int    // the first line of the heading, and the first after it
}

func (s section) isCalled(typed string) bool {
	bare := func(title string) string { return strings.ToLower(strings.Trim(title, "#[] \t")) }
	if typed = strings.TrimSpace(typed); strings.HasPrefix(typed, "#") {
		return strings.EqualFold(typed, s.title)
	}
	return bare(typed) == bare(s.title)
}

func headingsOf(texts []string) (sections []section) {
	inCode := false
	for i, line := range texts {
		line = strings.TrimSpace(strings.TrimPrefix(line, text.BOM))
		isRule := len(line) >= 3 && strings.Contains("=-~^", line[:1]) && strings.Trim(line, line[:1]) == ""
		underlines := isRule && i > 0 && !lines.IsBlank(texts[i-1])
		switch {
		case strings.HasPrefix(line, "```"):
			inCode = !inCode
		case inCode:
		case strings.HasPrefix(strings.TrimLeft(line, "#"), " ") && line[0] == '#':
			sections = append(sections, section{line, i, i + 1})
		case underlines:
			sections = append(sections, section{
				strings.TrimSpace(strings.TrimPrefix(texts[i-1], text.BOM)), i - 1, i + 1,
			})
		}
	}
	return sections
}

// insertEntry puts an entry after the last text in texts[from:to].
// In an empty section, the entry gets a blank line on either side.
func insertEntry(texts []string, from, to int, entry string) []byte {
	newline := cmp.Or(lines.Ending([]byte(texts[0])), "\n")
	entry = strings.ReplaceAll(strings.ReplaceAll(entry, "\r\n", "\n")+"\n", "\n", newline)
	at := max(from, to)
	staysBelow := func(line string) bool { return lines.IsBlank(line) || isLinkTarget(line) }
	for at > from && staysBelow(texts[at-1]) {
		at--
	}
	if at == from {
		entry = newline + entry
		if at < len(texts) && !lines.IsBlank(texts[at]) {
			entry += newline
		}
	}
	return []byte(strings.Join(slices.Insert(texts, at, entry), ""))
}

// isLinkTarget spots the lines, such as "[1.0]: https://...", with which a changelog often ends.
func isLinkTarget(line string) bool {
	return strings.HasPrefix(line, "[") && strings.Contains(line, "]: ")
}

func (t *Target) lacksHeading(heading string, headings []section) error {
	var titles []string
	for _, known := range headings[:min(len(headings), 10)] {
		titles = append(titles, text.Clip(known.title, 80))
	}
	return failure.New(failure.General, "%s has no heading %q; nothing was appended", text.Name(t.Name), heading).
		Show(text.List(titles)).
		Fix("name one that it has, or add the heading as the first line of an entry under the one above it")
}
