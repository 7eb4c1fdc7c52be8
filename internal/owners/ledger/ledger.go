// Package ledger stamps, finds and reads the entries of append-only files.
package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Stamp puts the time and the writer before an entry. In a JSON entry they become the first fields.
func Stamp(entry []byte, now time.Time, writer string, isJSON bool) []byte {
	when := now.UTC().Format(time.RFC3339)
	if !isJSON {
		return fmt.Appendf(nil, "%s %s: %s", when, writer, entry)
	}
	name, _ := json.Marshal(writer)
	stamp := fmt.Appendf(nil, `{"time":%q,"writer":%s`, when, name)
	var members map[string]json.RawMessage
	if entry[0] != '{' || json.Unmarshal(entry, &members) != nil || members["time"] != nil || members["writer"] != nil {
		return fmt.Appendf(stamp, `,"entry":%s}`, entry)
	}
	if len(members) > 0 {
		stamp = append(stamp, ',')
	}
	return append(stamp, entry[1:]...)
}

// An Entry is one line of a ledger.
type Entry struct {
	Ledger string
	Text   string    // "" if git ignores the ledger
	Time   time.Time // zero if the line has no date
	Writer string    // set if the line is stamped
}

var dated = text.Pattern(`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?`)

func parse(ledger, line string) Entry {
	entry := Entry{Ledger: ledger, Text: strings.TrimSpace(strings.TrimPrefix(line, text.BOM))}
	stamp := dated().FindString(entry.Text[:min(len(entry.Text), 120)])
	layouts := []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	}
	for _, layout := range layouts {
		if when, err := time.ParseInLocation(layout, strings.Replace(stamp, " ", "T", 1), time.Local); err == nil {
			entry.Time = when
			break
		}
	}
	var fields struct {
		Writer string `json:"writer"`
	}
	rest, ok := strings.CutPrefix(entry.Text, stamp+" ")
	if ok && strings.HasSuffix(stamp, "Z") && !entry.Time.IsZero() {
		if name, _, ok := strings.Cut(rest, ": "); ok && !strings.Contains(name, " ") {
			entry.Writer = name
		}
	} else if strings.HasPrefix(entry.Text, "{") && json.Unmarshal([]byte(entry.Text), &fields) == nil {
		entry.Writer = fields.Writer
	}
	if writer.Check(entry.Writer) != nil {
		entry.Writer = ""
	}
	return entry
}

// A Tail is the newest part of one ledger.
type Tail struct {
	Path, Text string
	withheld   bool // the ledger is ignored, so its entries come without their text
}

const (
	tailSize   = 256 << 10
	maxLedgers = 50
)

// Tails reads the ends of the most recently changed ledgers.
func Tails(ctx context.Context, w *workspace.Workspace) ([]Tail, error) {
	patterns := w.Config.Files.Ledgers
	if patterns.Empty() {
		return nil, nil
	}
	list := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}
	paths, err := w.Repo.Git(append(list, patterns.Pathspecs()...)...).Globs().Fields(ctx)
	if err != nil {
		return nil, err
	}
	listed := git.NewPathSet(paths)
	paths = append(paths, patterns.Lines()...) // an ignored ledger is found if it is named outright
	changed := map[string]time.Time{}
	for _, path := range paths {
		path = strings.TrimPrefix(path, "/")
		if info, err := os.Lstat(w.Repo.Abs(path)); err == nil && info.Mode().IsRegular() && patterns.Match(path) {
			changed[path] = info.ModTime()
		}
	}
	paths = slices.SortedFunc(maps.Keys(changed), func(a, b string) int { return changed[b].Compare(changed[a]) })
	var tails []Tail
	for _, path := range paths[:min(len(paths), maxLedgers)] {
		if content, err := disk.Tail(w.Repo.Abs(path), tailSize); err == nil {
			tails = append(tails, Tail{path, string(content), !listed[path]})
		}
	}
	return tails, nil
}

func (t Tail) entry(line string) Entry {
	entry := parse(t.Path, line)
	if t.withheld {
		entry.Text = ""
	}
	return entry
}

// Entries parses the tail's last lines.
func (t Tail) Entries(limit int) []Entry {
	all := slices.Collect(strings.Lines(t.Text))
	var entries []Entry
	for _, line := range all[max(0, len(all)-limit):] {
		if strings.TrimSpace(strings.TrimPrefix(line, text.BOM)) != "" {
			entries = append(entries, t.entry(line))
		}
	}
	return entries
}

// Naming returns the last few entries that mention path, newest first.
func (t Tail) Naming(path string, limit int) []Entry {
	var entries []Entry
	for end := len(t.Text); len(entries) < limit; {
		at := strings.LastIndex(t.Text[:end], path)
		if at < 0 {
			break
		}
		end = at
		if standsAlone(t.Text, at, at+len(path)) {
			end = strings.LastIndexByte(t.Text[:at], '\n') + 1
			line, _, _ := strings.Cut(t.Text[end:], "\n")
			entries = append(entries, t.entry(line))
		}
	}
	return entries
}

// standsAlone tells "a.go" from "data.go", "x/a.go" and "a.go.bak".
func standsAlone(line string, start, end int) bool {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-/.", r) }
	before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(line[:start], "./"))
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(line[end:], "."))
	return !inName(before) && !inName(after)
}
