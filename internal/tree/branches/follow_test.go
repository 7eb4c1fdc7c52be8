package branches

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// story begins every script. Ann's branch fix has the commits one and two, which add a line each to the file a.
// up is the upstream, and main is HEAD before the pull.
const story = `
save() { git add -A; git commit -qm "$1"; git tag -f "$1" >/dev/null; }
on() { git switch -q "$1"; }
push() { git update-ref refs/remotes/origin/fix "$1"; }
squash() { on up; git merge -q --squash "$1" >/dev/null; save squash; }
many() { for i in $(seq "$1"); do printf 'commit refs/heads/%s\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n' "$2"
	[ $i != 1 ] || echo "from $(git rev-parse "$2")"; printf 'M 644 inline %s\ndata <<.\n%s\n.\n' "$3" $i; done | git fast-import --quiet; }
git tag start; git branch up; git switch -qc fix; echo one >>a; save one; echo two >>a; save two
`

func TestFollow(t *testing.T) {
	const deleted = "was deleted on the remote, and the upstream has changed its lines"
	for name, c := range map[string]struct {
		script string
		tip    string // as the journal has it, if that is not two
		puller string // if not Ann
		gone   bool   // from the remote
		want   string // FORK..TIP, or how it ended
	}{
		"nothing happened":   {want: "start..two"},
		"the upstream moved": {script: "on up; echo up >>b; save other", want: "start..two"},
		"no commits yet":     {script: "git reset -q --hard start; on up; echo up >>b; save other", tip: "start", want: "start..start"},
		"its ref is gone":    {script: "on main; git branch -qD fix", want: "start..two"},

		"grown, for anybody":        {script: "echo 3 >>a; save three", puller: "bob", want: "start..three"},
		"rewritten, for its writer": {script: "git reset -q --hard one", want: "start..one"},
		"rewritten, for another":    {script: "git reset -q --hard one", puller: "bob", want: "start..two"},

		"merged":                     {script: "push two; on up; git merge -q --no-ff --no-edit two", want: "was merged"},
		"squashed":                   {script: "push two; squash two", want: "was merged"},
		"squashed in part":           {script: "push one; squash one", want: "one..two"},
		"the same, but never pushed": {script: "squash two", want: "start..two"},
		"squashed with a review": {
			script: "git switch -qc review; echo reviewed >a; save reviewed; push reviewed; squash reviewed", want: "was merged",
		},

		"deleted, and apart":       {script: "push two; on up; echo up >>b; save other", gone: true, want: "start..two"},
		"deleted, and in conflict": {script: "push two; echo own >a; save own; push own; on up; echo up >a; save other", tip: "own", gone: true, want: deleted},
		"in conflict, not deleted": {script: "push two; echo own >a; save own; push own; on up; echo up >a; save other", tip: "own", want: "start..own"},

		"the last pushed commit that is searched": {
			script: fmt.Sprintf("squash two; many %d fix c; push fix", mostCommits-1), tip: "fix", want: "two..fix",
		},
		"one pushed commit further back": {
			script: fmt.Sprintf("squash two; many %d fix c; push fix", mostCommits), tip: "fix", want: "start..fix",
		},
		"unpushed commits do not count": {
			script: fmt.Sprintf("push two; squash two; many %d fix c", mostCommits), tip: "fix", want: "two..fix",
		},
		"the last version that is searched": {
			script: fmt.Sprintf("push two; squash two; on main; many %d up a", mostCommits-1), want: "was merged",
		},
		"one version further back": {
			script: fmt.Sprintf("push two; squash two; on main; many %d up a", mostCommits), want: "start..two",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, ctx := testkit.Repo(t), t.Context()
			d.Sh(story + c.script + "\non main")
			w := inprocess.Open(d, cmp.Or(c.puller, "ann"))
			id := func(rev string) string {
				id, err := w.Repo.Resolve(ctx, rev)
				inprocess.Must(t, err)
				return id
			}
			branch := journal.Branch{Name: "fix", Writer: "ann", Base: "refs/remotes/origin/main"}
			branch, err := between(ctx, w, branch, id("start"), id(cmp.Or(c.tip, "two")))
			inprocess.Must(t, err)
			ground := Ground{Head: id("up"), Upstream: id("up"), Tracking: branch.Base}
			next, err := ground.Follow(ctx, w, branch, id(branch.Ref()), Published{Tip: id("origin/fix"), Gone: c.gone})
			inprocess.Must(t, err)

			got, want := next.Ended, c.want
			if fork, tip, stays := strings.Cut(c.want, ".."); stays {
				got, want = next.Ended+next.Fork+".."+next.Tip, id(fork)+".."+id(tip)
			}
			if got != want {
				t.Errorf("got %s, want %s (%s)", got, want, c.want)
			}
		})
	}
}
