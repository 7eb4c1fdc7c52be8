package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPullMergesLedgers(t *testing.T) {
	t.Parallel()
	const commit = "; git add -A; git commit -qm ours; "
	for name, c := range map[string]struct{ theirs, ours, disk, head string }{
		"uncommitted":                {"echo u >>log.md", "echo e >>log.md", "1 2 u e", "1 2 u"},
		"committed, staged and not":  {"echo u >>log.md", "echo c >>log.md" + commit + "echo d >>log.md" + commit + "echo s >>log.md; git add log.md; echo e >>log.md", "1 2 u c d s e", "1 2 u c d"},
		"same text, uncommitted":     {"echo ok >>log.md", "echo ok >>log.md", "1 2 ok ok", "1 2 ok"},
		"same text, staged":          {"echo ok >>log.md", "cotenant append log.md ok; git add log.md", "1 2 ok ok", "1 2 ok"},
		"same text, committed":       {"echo ok >>log.md", "echo ok >>log.md" + commit + "echo ok >>log.md" + commit, "1 2 ok ok ok", "1 2 ok ok ok"},
		"picked upstream":            {"echo u >>log.md; git commit -qam u; echo c >>log.md; git commit -qam ours --date @1000000000; echo x >>a", "echo c >>log.md; git commit -qam ours --date @1000000000", "1 2 u c", "1 2 u c"},
		"squashed upstream":          {"printf 'u\\nc\\n' >>log.md; echo x | tee -a a b", "echo c >>log.md; echo x >>a" + commit, "1 2 u c", "1 2 u c"},
		"checked out ahead":          {"echo u >>log.md", "git fetch -q; git checkout -q @{u} log.md; echo e >>log.md", "1 2 u e", "1 2 u"},
		"pulled and reset":           {"echo u >>log.md; git commit -qam u; echo x >>a", "git pull -q; git reset -q HEAD~2; echo e >>log.md", "1 2 u e", "1 2 u"},
		"rotated upstream":           {"mv log.md log-old.md; echo u >log.md", "echo c >>log.md" + commit + "echo e >>log.md", "u c e", "u c"},
		"rotated away upstream":      {"mv log.md log-old.md", "echo e >>log.md", "e", ""},
		"deleted upstream":           {"rm log.md", "echo c >>log.md" + commit, "c", "c"},
		"appended then rotated here": {"echo u >>log.md", "echo c >>log.md" + commit + "mv log.md log-old.md; : >log.md" + commit + "echo e >>log.md", "u e", "u"},
		"rotated on both sides":      {"printf '2\\nu\\n' >log.md", "echo c >log.md" + commit, "u c", "u c"},
		"torn last lines":            {"printf u >>log.md", "printf e >>log.md", "1 2 u e", "1 2 u"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, peer := pullClones(testkit.Sandbox(t), "")
			pullPublish(peer, c.theirs)
			d.Sh(c.ours + "\ncotenant pull; cotenant push")
			d.Prints("xargs <log.md; git show @{u}:log.md | xargs", c.disk+"\n"+c.head)
		})
	}
}

func TestPullLosesNoConcurrentAppend(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	appended := make(chan testkit.Result)
	go func() {
		appended <- d.As("bob").Try("i=0; until test -e ../stop; do i=$((i+1)); cotenant append log.md e$i >&2; done; echo $i")
	}()
	var pulls []testkit.Result
	for range 4 {
		pulls = append(pulls, peer.Try("echo u >>log.md; git commit -qam u; git push -q; cd ../work; cotenant pull"))
	}
	d.Write("../stop", "")
	count := strings.TrimSpace((<-appended).Exits(0).Stdout)
	for _, pull := range pulls {
		pull.Exits(0)
	}
	d.Prints("xargs <log.md", "1 2 u u u u "+d.Sh("seq -f e%g "+count+" | xargs"))
}
