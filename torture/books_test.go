//go:build unix

package torture

import (
	"encoding/json"
	"fmt"
	"maps"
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
	file      string
	fate      fate
	unwatched bool // a hook around its edit was killed, or others wrote between the two, so its writer may not be certain
}

// books is the model: every token that was ever written, and what its writer was told.
type books struct {
	mutex               sync.Mutex
	entries             map[string]entry
	together            [][]string // tokens of a killed rewind, which must all stay or all go
	torn, misattributed []string
}

func newBooks() *books { return &books{entries: map[string]entry{}} }

var tokenPattern = regexp.MustCompile(`\b([a-z]\w*)-\d+-end\b`)

// tokenIn returns the token in a line and its writer, or two empty strings.
func tokenIn(line string) (token, writer string) {
	if match := tokenPattern.FindStringSubmatch(line); match != nil {
		return match[0], match[1]
	}
	return "", ""
}

func writerOf(line string) string {
	_, writer := tokenIn(line)
	return writer
}

func (b *books) enter(token, file string, status int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	outcome, known := map[int]fate{0: present, conflict: absent}[status]
	if !known {
		outcome = either
	}
	b.entries[token] = entry{file: file, fate: outcome}
}

func (b *books) enterUnwatched(token, file string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.entries[token] = entry{file: file, fate: present, unwatched: true}
}

func (b *books) tear(what string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.torn = append(b.torn, what)
}

func (b *books) rewound(tokens []string, status int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	outcome := absent
	if status == conflict {
		return
	} else if status != 0 {
		outcome, b.together = either, append(b.together, tokens)
	}
	for _, token := range tokens {
		b.entries[token] = entry{file: b.entries[token].file, fate: outcome}
	}
}

// netChange counts how often a diff adds each token, less how often it removes it. A moved one comes to nothing.
func netChange(diff string) map[string]int {
	net := map[string]int{}
	for line := range strings.Lines(diff) {
		if token, _ := tokenIn(line); token != "" {
			net[token] += map[byte]int{'+': 1, '-': -1}[line[0]]
		}
	}
	maps.DeleteFunc(net, func(_ string, count int) bool { return count == 0 })
	return net
}

// checkShare books each token of another writer that a diff adds or removes.
func (b *books) checkShare(what, writer, diff string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for token, count := range netChange(diff) {
		if writerOf(token) != writer {
			b.misattributed = append(b.misattributed, fmt.Sprintf("%s by %s has %+d %s", what, writer, count, token))
		}
	}
}

// checkLines books every added line that who credits, with certainty, to somebody who did not write it,
// and every save of the person's that it credits to anybody.
func (b *books) checkLines(answer string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var verdicts provenance.Verdicts
	if err := json.Unmarshal([]byte(answer), &verdicts); err != nil {
		b.misattributed = append(b.misattributed, "who printed no JSON: "+answer)
	}
	for _, path := range verdicts.Paths {
		deleted := map[string]bool{}
		for _, line := range path.Lines {
			token, _ := tokenIn(line.Text)
			deleted[token] = deleted[token] || line.Change == provenance.Deleted
		}
		for _, line := range path.Lines {
			token, author := tokenIn(line.Text)
			credited := slices.ContainsFunc(line.Writers, func(name string) bool { return name == author || strings.HasPrefix(name, author+"/") })
			// A committed line that is added again has been moved or formatted, which is another's change.
			claimed := line.Confidence == provenance.Certain || author == "person" && len(line.Writers) > 0
			if author != "" && line.Change == provenance.Added && claimed && !credited && !deleted[token] {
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
	var result report
	final := tree
	if viaRemote { // what counts is what a fresh clone gets
		peer.Sh("cotenant push")
		result.orphaned = b.orphans(tree)
		tree.Sh("cotenant commit -m 'person: rest' *.txt *.go log.md manifest.json && cotenant push && git fsck --no-dangling && git clone -q ../origin.git ../final")
		tree.Prints("git status --short", "")
		final = tree.In("../final")
	}
	counts := map[string]int{}
	for file := range strings.FieldsSeq(final.Sh("ls *.txt *.go log.md")) {
		for line := range strings.Lines(final.Read(file)) {
			token, _ := tokenIn(line)
			counts[file+" "+token]++
			if line != token+"\n" && !strings.HasPrefix(line, "# ") && !strings.HasSuffix(file, ".go") {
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
		if slices.ContainsFunc(tokens, func(token string) bool { return count(token) != count(tokens[0]) }) {
			result.torn = append(result.torn, fmt.Sprintf("a killed rewind took back only part of %v", tokens))
		}
	}
	result.doubled = append(result.doubled, b.checkCommits(final)...)
	result.misattributed, result.torn = b.misattributed, append(result.torn, b.torn...)
	return result
}

// orphans has every writer commit its own work, and lists the acknowledged lines that this leaves behind.
func (b *books) orphans(tree *testkit.Dir) []string {
	for i := range writers {
		tree.As(writerName(i)).Try(fmt.Sprintf("cotenant commit -m '%s: last' --mine", writerName(i)))
	}
	var left []string
	for token := range netChange(tree.Sh("git diff HEAD -- 'w*.txt' shared.txt '*.go'")) {
		if booked, known := b.entries[token]; known && booked.fate == present && !booked.unwatched {
			left = append(left, "commit --mine leaves "+token+"\n"+tree.Sh("cotenant who --lines "+booked.file))
		}
	}
	return left
}

// checkCommits books commits that add or remove another writer's line, and those whose Go source does not parse or has
// lost or gained an original line. Ledgers and manifests commit whole, so they are left out.
// It returns the first commit to have each doubled token in Go source, which a later commit may have mended.
func (b *books) checkCommits(repo *testkit.Dir) (doubled []string) {
	seenTwice := map[string]bool{}
	for commit := range strings.SplitSeq(repo.Sh("git log --full-history --format='%x00%s' --patch --unified=0 -- '*.txt' '*.go'"), "\x00") {
		if committer, diff, _ := strings.Cut(commit, ":"); committer != "person" || strings.HasPrefix(commit, savesSubject) {
			b.checkShare("a commit", committer, diff)
		}
	}
	for _, file := range []string{settledSource, movedSource} {
		var original []string
		for commit := range strings.FieldsSeq(repo.Sh("git log --full-history --reverse --topo-order --format=%H -- " + file)) {
			source := repo.Sh("git show " + commit + ":" + file)
			for _, token := range repeatedTokens(source) {
				if !seenTwice[token] {
					seenTwice[token], doubled = true, append(doubled, fmt.Sprintf("commit %s has %s twice in %s", commit, token, file))
				}
			}
			all, err := functions(source)
			var bodies []string
			for _, function := range all {
				bodies = append(bodies, addedStatement.ReplaceAllString(function.whole, ""))
			}
			if slices.Sort(bodies); original == nil {
				original = bodies
			}
			if err != nil || !slices.Equal(bodies, original) {
				b.tear(fmt.Sprintf("%s is not whole in commit %s: %v", file, commit, err))
			}
		}
	}
	return doubled
}

func repeatedTokens(content string) (repeated []string) {
	counts := map[string]int{}
	for _, token := range tokenPattern.FindAllString(content, -1) {
		if counts[token]++; counts[token] == 2 {
			repeated = append(repeated, token)
		}
	}
	return repeated
}

var addedStatement = regexp.MustCompile(`(?m)^.*-end"\n`)
