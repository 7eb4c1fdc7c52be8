package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// wantRelated checks the answer, written as "path:together ...", and returns the store's file.
func wantRelated(d *testkit.Dir, arguments, want string) string {
	d.T.Helper()
	answer := testkit.JSON[provenance.Relations](d, "cotenant related --json "+arguments)
	var got []string
	for _, relation := range answer.Related {
		got = append(got, fmt.Sprintf("%s:%d", relation.Path, relation.Together))
	}
	if strings.Join(got, " ") != want {
		d.T.Fatalf("related %s: got %q, want %q", arguments, got, want)
	}
	return answer.Store
}

const threeCommitsOfBoth = "for i in 1 2 3; do echo $i >>a; echo $i >>b; git commit -qam $i; done"

func TestRelatedReadsOnlyNewCommits(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(threeCommitsOfBoth)
	wantRelated(d, "a", "b:4")
	// With an old commit's tree gone, reading that commit again would fail.
	d.Sh(`rm -f .git/objects/$(git rev-parse HEAD~2^{tree} | sed 's,..,&/,'); echo n >>a; echo n >'ü "n"'; git add .; git commit -qm new`)
	wantRelated(d, "a", `b:4 ü "n":1`)
	d.Try("cotenant related --rebuild a").Fails()
	wantRelated(d, "a", `b:4 ü "n":1`)
}

func TestRelatedRelearnsRewrittenHistoryAndIgnoresGiants(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(threeCommitsOfBoth + "; git config log.showSignature true; git config diff.relative true; git commit -q --allow-empty -m empty")
	store := wantRelated(d, "a", "b:4")
	sealed := d.Sh("cat " + store)
	wantRelated(d, "a --rebuild", "b:4")
	d.Prints("cat "+store, sealed)
	d.Sh("git reset -q --hard HEAD~3; for i in $(seq 40); do echo >f$i; done; echo >>a; git add .; git commit -qm giant")
	wantRelated(d, "a", "b:2")
}

func TestRelatedLearnsEachFinishedTurnOnce(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t).As("ann")
	d.Sh("git init -q; cotenant checkpoint")
	d.Edit("ann", "x y", "echo >x; echo >y")
	wantRelated(d, "x", "")
	d.Sh("cotenant checkpoint")
	wantRelated(d, "x", "y:1")
	wantRelated(d, "x", "y:1")
}

func TestRelatedRefusesAnUntrustedStoreButNoCommit(t *testing.T) {
	t.Parallel()
	d, other := testkit.Repo(t), testkit.Repo(t)
	store := wantRelated(d, "a", "b:1")
	for _, damage := range []string{"echo junk >" + store, ": >" + store, "cp " + wantRelated(other, "a", "b:1") + " " + store} {
		d.Try(damage + "; cotenant related a").Exits(6).Says("cotenant related --rebuild a")
		d.Sh("echo >>b; cotenant commit -m b b")
		wantRelated(d, "--rebuild a", "b:1")
	}
}

func TestRelatedRemindsOfACompanionLeftOut(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(threeCommitsOfBoth + "; cotenant related a; echo >>a")
	if result := d.Try("cotenant commit -m a a").Exits(0); strings.Contains(result.Stderr, "goes with") {
		t.Fatalf("a reminder of an unchanged file: %s", result)
	}
	d.Try("echo >>a; echo >>b; cotenant commit -m a a").Exits(0).Says("b has changed too")
}
