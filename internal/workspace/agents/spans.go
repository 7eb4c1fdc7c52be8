package agents

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// Spans returns the lines of content that an edit tool says it will replace, and those that it puts there.
// They are right only if its replacements lie apart, so their reader must check them against the result.
func (t Tool) Spans(content string) []lines.Hunk {
	var spans []lines.Hunk
	for _, edit := range t.Replacements {
		if edit.Old == nil || *edit.Old == "" || edit.All {
			return nil
		}
		old, next := *edit.Old, edit.New
		if !strings.Contains(content, old) { // tools match and keep CRLF without showing it
			old, next = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(next, "\n", "\r\n")
		}
		at := strings.Index(content, old)
		if at < 0 {
			return nil
		}
		spans = append(spans, spanOf(content[:at], old, next, content[at+len(old):]))
	}
	slices.SortFunc(spans, func(a, b lines.Hunk) int { return a.OldStart - b.OldStart })
	gained := 0
	for i, span := range spans {
		spans[i].NewStart, spans[i].NewEnd = span.NewStart+gained, span.NewEnd+gained
		gained += span.NewEnd - span.OldEnd
	}
	return spans
}

// spanOf widens one replacement to whole lines. Lines that it only quotes at one end, to say where, are left out.
func spanOf(before, old, next, after string) lines.Hunk {
	lineStart, lineEnd := before[strings.LastIndexByte(before, '\n')+1:], ""
	leavesWholeLines := next == "" || strings.HasSuffix(next, "\n")
	if !leavesWholeLines || !strings.HasSuffix(old, "\n") {
		rest, _, _ := strings.Cut(after, "\n")
		lineEnd = rest + "\n"
	}
	oldLines, newLines := lines.Split([]byte(lineStart+old+lineEnd)), lines.Split([]byte(lineStart+next+lineEnd))
	start, quoted := strings.Count(before, "\n"), min(len(oldLines), len(newLines))
	span := lines.Hunk{OldStart: start, OldEnd: start + len(oldLines), NewStart: start, NewEnd: start + len(newLines)}
	switch {
	case slices.Equal(oldLines[:quoted], newLines[:quoted]):
		span.OldStart, span.NewStart = start+quoted, start+quoted
	case slices.Equal(oldLines[len(oldLines)-quoted:], newLines[len(newLines)-quoted:]):
		span.OldEnd, span.NewEnd = span.OldEnd-quoted, span.NewEnd-quoted
	}
	return span
}
