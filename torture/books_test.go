//go:build unix

package torture

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// A fate is what must have become of a token.
type fate int

const (
	present fate = iota
	absent       // refused, or rewound
	either       // its command was killed or failed
)

type entry struct {
	file string
	fate fate
}

// books is the model: every token that was ever written, and what its writer was told.
type books struct {
	mutex         sync.Mutex
	entries       map[string]entry
	together      [][]string // tokens of a killed rewind, which must all stay or all go
	misattributed []string
}

func newBooks() *books { return &books{entries: map[string]entry{}} }

var wholeToken = regexp.MustCompile(`^(\w+)-\d+-end$`)

func writerOf(token string) string {
	if match := wholeToken.FindStringSubmatch(token); match != nil {
		return match[1]
	}
	return ""
}

func (b *books) enter(token, file string, status int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	outcome, known := map[int]fate{0: present, 4: absent}[status]
	if !known {
		outcome = either
	}
	b.entries[token] = entry{file, outcome}
}

func (b *books) rewound(tokens []string, status int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	outcome := absent
	if status != 0 {
		outcome, b.together = either, append(b.together, tokens)
	}
	for _, token := range tokens {
		b.entries[token] = entry{b.entries[token].file, outcome}
	}
}

// checkLines books every added line that who credits, with certainty, to somebody who did not write it.
func (b *books) checkLines(answer string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var verdicts provenance.Verdicts
	if err := json.Unmarshal([]byte(answer), &verdicts); err != nil {
		b.misattributed = append(b.misattributed, "who printed no JSON: "+answer)
	}
	for _, path := range verdicts.Paths {
		for _, line := range path.Lines {
			if author := writerOf(line.Text); author != "" && line.Change == provenance.Added && line.Confidence == provenance.Certain && !slices.Contains(line.Writers, author) {
				b.misattributed = append(b.misattributed, fmt.Sprintf("who credits %s in %s to %v", line.Text, path.Path, line.Writers))
			}
		}
	}
}

type report struct {
	acknowledged                       int
	lost, torn, doubled, misattributed []string
	orphaned                           []string // on disk, but no longer known to be its writer's
}

func (r report) String() string {
	return fmt.Sprintf("%d lost, %d torn, %d doubled, %d misattributed, %d orphaned", len(r.lost), len(r.torn), len(r.doubled), len(r.misattributed), len(r.orphaned))
}

// audit gathers everything into one tree and compares it with the books.
func (b *books) audit(tree, peer *testkit.Dir, viaRemote bool) report {
	result := report{misattributed: b.misattributed}
	final := tree
	if viaRemote { // what counts is what a fresh clone gets
		peer.Sh("cotenant push")
		result.orphaned = b.orphans(tree)
		tree.Sh("cotenant commit -m 'person: rest' *.txt log.md manifest.json && cotenant push && git fsck --no-dangling && git clone -q ../origin.git ../final")
		tree.Prints("git status --short", "")
		final = tree.In("../final")
	}
	counts := map[string]int{}
	for file := range strings.FieldsSeq(final.Sh("ls *.txt log.md")) {
		for line := range strings.Lines(final.Read(file)) {
			if line = strings.TrimSuffix(line, "\n"); writerOf(line) != "" {
				counts[file+" "+line]++
			} else if !strings.HasPrefix(line, "# ") {
				result.torn = append(result.torn, fmt.Sprintf("torn line in %s: %q", file, line))
			}
		}
	}
	var manifest map[string]bool
	if err := json.Unmarshal([]byte(final.Read("manifest.json")), &manifest); err != nil {
		result.torn = append(result.torn, "the manifest does not parse")
	}
	for key := range manifest {
		counts["manifest.json "+key]++
	}
	count := func(token string) int { return counts[b.entries[token].file+" "+token] }
	for token, booked := range b.entries {
		if !viaRemote && writerOf(token) == "peer" { // plain git may never have pulled it
			continue
		}
		if booked.fate == present {
			result.acknowledged++
		}
		switch {
		case booked.fate == present && count(token) == 0:
			result.lost = append(result.lost, "lost: "+token+" from "+booked.file)
		case count(token) > 1 || booked.fate == absent && count(token) > 0:
			result.doubled = append(result.doubled, fmt.Sprintf("%s is in %s %d times, once too often", token, booked.file, count(token)))
		}
	}
	for _, tokens := range b.together {
		if len(tokens) == 2 && count(tokens[0]) != count(tokens[1]) {
			result.torn = append(result.torn, fmt.Sprintf("a killed rewind took back only one of %v", tokens))
		}
	}
	result.misattributed = append(result.misattributed, foreignLines(final)...)
	return result
}

// orphans has every writer commit its own work, and lists the acknowledged lines that this leaves behind.
func (b *books) orphans(tree *testkit.Dir) []string {
	for i := range writers {
		tree.As(writerName(i)).Sh(fmt.Sprintf("cotenant commit -m '%s: last' --mine", writerName(i)))
	}
	var left []string
	for line := range strings.Lines(tree.Sh("git diff HEAD -- 'w*.txt' shared.txt")) {
		token, added := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "+")
		if booked, known := b.entries[token]; added && known && booked.fate == present {
			left = append(left, "commit --mine leaves "+token+"\n"+tree.Sh("cotenant who --lines "+booked.file))
		}
	}
	return left
}

// foreignLines finds commits that add or remove another writer's line. Ledgers and manifests commit whole, so they are left out.
func foreignLines(repo *testkit.Dir) []string {
	var found []string
	committer := ""
	for line := range strings.Lines(repo.Sh("git log --format='commit %s' --patch --unified=0 -- '*.txt'")) {
		line = strings.TrimSuffix(line, "\n")
		if subject, ok := strings.CutPrefix(line, "commit "); ok {
			committer, _, _ = strings.Cut(subject, ":")
		} else if author := writerOf(strings.TrimLeft(line, "+-")); author != "" && author != committer && committer != "person" {
			found = append(found, fmt.Sprintf("a commit by %s has %s", committer, line))
		}
	}
	return found
}
