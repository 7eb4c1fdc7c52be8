package weave_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/testkit"
)

var (
	historyOf = flag.String("history", "", "replay the history of this repository, and not the project's")
	replays   = flag.Int("replays", 30, "how many series of commits to replay")
)

// A series is the blobs of one file before three consecutive commits to it, and after each.
type series struct {
	path  string
	blobs []string
}

func gitIn(repository string, args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"-c", "safe.directory=*", "-C", repository}, args...)...).Output()
	return string(out), err
}

// seriesIn lists those of a repository's first commits, so that new commits do not change what a seed picks.
func seriesIn(repository string, commits int) (all []series) {
	log, _ := gitIn(repository, "log", "--first-parent", "--reverse", "--raw", "--no-abbrev", "--no-renames", "--format=tformat:@")
	seen := map[string][]string{}
	for line := range strings.Lines(log) {
		if line == "@\n" {
			commits--
		}
		change, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if !found || commits < 0 {
			continue
		}
		fields := strings.Fields(change)
		if fields[4] != "M" {
			seen[path] = nil
		}
		if strings.HasPrefix(fields[1], "100") {
			seen[path] = append(seen[path], fields[3])
		}
		if blobs := seen[path]; len(blobs) > len(writers) {
			all = append(all, series{path, slices.Clone(blobs[len(blobs)-len(writers)-1:])})
		}
	}
	return all
}

// Three writers each make one of three consecutive real commits to a file. History gives the answer for taking their
// work in order, and git's merge for any other order.
func TestThreeWritersReplayRealHistory(t *testing.T) {
	t.Parallel()
	repository, commits := testkit.ProjectRoot(), 300
	if *historyOf != "" {
		repository, commits = *historyOf, 5000
	}
	all := seriesIn(repository, commits)
	if len(all) < *replays {
		t.Skip("the checkout has too little history")
	}
	rand.New(rand.NewPCG(*firstSeed, 3)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	count, exact, refused := *replays, 0, 0
	if testing.Short() {
		count /= 5
	}
	for _, s := range all[:count] {
		var versions []string
		for _, blob := range s.blobs {
			content, err := gitIn(repository, "cat-file", "blob", blob)
			if err == nil && content != "" && !slices.Contains(versions, content) && !lines.IsBinary([]byte(content)) {
				versions = append(versions, content)
			}
		}
		if len(versions) < len(s.blobs) {
			continue
		}
		t.Run(fmt.Sprintf("%s@%.8s", s.path, s.blobs[1]), func(t *testing.T) {
			r := historyReplay{t: t, path: s.path, versions: versions}
			r.inOrder()
			r.outOfOrder()
			exact, refused = exact+r.exact, refused+r.refused
		})
	}
	t.Logf("out of order, where git merges cleanly: %d exact, %d refused", exact, refused)
}

type historyReplay struct {
	t              *testing.T
	path           string
	versions       []string
	exact, refused int
}

func (r *historyReplay) start() *memoryTree {
	m := newMemoryTree(r.t, r.path, r.versions[0]).checkedByGit()
	for i, writer := range writers {
		m.checkpoint(writer)
		m.edit(writer, r.versions[i+1])
	}
	return m
}

// expect allows a commit to take later formatting along.
func (r *historyReplay) expect(what, got, want string, mayBeFormatted bool) {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;()'\"", r) })
	}
	if got != want && (!mayBeFormatted || strings.Join(words(got), "") != strings.Join(words(want), "")) {
		r.t.Fatalf("%s:\n%s", what, lines.Unified("right", "got", []byte(want), []byte(got), 40))
	}
}

func (r *historyReplay) inOrder() {
	commits, discards, rewinds := r.start(), r.start(), r.start()
	for i, writer := range writers {
		back := len(writers) - 1 - i
		if !commits.commitMine(writer) || !discards.discard(writers[back]) || !rewinds.rewind(writers[back], 1) {
			r.t.Fatalf("step %d was refused: %v, %v, %v", i, commits.refusal, discards.refusal, rewinds.refusal)
		}
		r.expect(writer+" commits", commits.head(), r.versions[i+1], back > 0)
		r.expect(writers[back]+" discards", discards.disk(), r.versions[back], false)
		r.expect(writers[back]+" rewinds", rewinds.disk(), r.versions[back], false)
	}
}

func (r *historyReplay) outOfOrder() {
	last := len(writers)
	for i, writer := range writers {
		before, after := []byte(r.versions[i]), []byte(r.versions[i+1])
		m := r.start()
		if want, clean, _ := m.merge(before, []byte(r.versions[0]), after); clean && i > 0 && r.count(m, m.commitMine(writer)) {
			r.expect(writer+" commits first", m.head(), string(want), i+1 < last)
			others := slices.Delete(slices.Clone(writers), i, i+1)
			if m.commitMine(others[0]) && m.commitMine(others[1]) {
				r.expect("the others commit after "+writer, m.head(), r.versions[last], false)
			}
		}
		m = r.start()
		if want, clean, _ := m.merge(after, []byte(r.versions[last]), before); clean && i+1 < last && r.count(m, m.discard(writer)) {
			r.expect(writer+" discards first", m.disk(), string(want), false)
		}
	}
}

func (r *historyReplay) count(m *memoryTree, passed bool) bool {
	if passed {
		r.exact++
	} else if r.refused++; *showRefusals {
		r.t.Log(m.refusal)
	}
	return passed
}
