package e2e

import (
	"fmt"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestBlameLeavesALineToWhoeverSentIt(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("seq 20 >f; git add f; git commit -qm f")
	peer := d.Remote()
	peer.Sh("sed -i s/^2$/pulled/ f; git commit -qam pulled; git push -q")
	one.run("git pull -q && sed -i s/^10$/own/ f")
	one.run("cotenant commit -m own f; cotenant push")
	wantBlame(d, "f", "own claude-one own carry on")

	peer.Sh("git pull -q; git switch -qc side; sed -i s/^4$/taken/ f; git commit -qam side; git push -q origin side")
	one.run("git fetch -q")
	one.run("git checkout origin/side -- f")
	one.run("cotenant commit -m taken f; cotenant push")
	wantBlame(d, "f -L 1,9", "")

	one.run("cotenant branch fix; sed -i s/^15$/asked/ f; cotenant commit -m asked --mine; cotenant push")
	peer.Sh("git fetch -q; git switch -q fix; sed -i s/^20$/reviewed/ f; git commit -qam review; git push -q")
	one.run("cotenant pull")
	d.Sh("grep -q reviewed f")
	wantBlame(d, "f -L 11,20", "asked claude-one - carry on")
	d.Prints("cotenant who --probe 0s --lines f | grep reviewed | xargs", "+20 unknown on fix │ reviewed")
	d.Prints("cotenant log --writer claude-one f | grep -c 'from the branch' || true", "0")
}

func TestBlameIsNotWonByFormatting(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh(`printf 'x = [1,2]\n' >f.py; git add f.py; git commit -qm first --trailer 'Cotenant-Writer: ann'`)
	d.Sh(`printf "y = 'a'\n" >g.py; git add g.py; git commit -qm second`)
	one.run(`sed -i "s/,/, /; s/'/\"/g" f.py g.py`)
	one.run("cotenant commit -m format f.py g.py")
	wantBlame(d, "g.py", "")
	for _, clone := range []*testkit.Dir{d, d.Remote()} {
		wantBlame(clone, "f.py", "x = [1, 2] ann format")
	}
}

// anotherToolsNote gives HEAD a note that credits one line of f.
func anotherToolsNote(d *testkit.Dir, line int) {
	d.Write("../note", fmt.Sprintf("f\n  s_00000000000001::t_00000000000001 %d\n---\n"+
		`{"schema_version":"authorship/3.0.0","base_commit_sha":%q,"prompts":{},`+
		`"sessions":{"s_00000000000001":{"agent_id":{"tool":"amp","id":"one","model":"big"}}}}`, line, d.Sh("git rev-parse HEAD")))
	d.Sh("git notes --ref ai add -F ../note")
}

func TestNotesFollowTheirLinesThroughAnAmendAndAPull(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"alone":          "true",
		"beside our own": `printf '[history]\nnotes = true\n' >.cotenant.toml; git add .; git config notes.rewriteRef 'refs/notes/*'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("seq 30 >f; git add f; " + settings + "; git commit -qm f")
			peer := d.Remote()
			d.Sh("sed -i 's/^10$/amp/; s/^11$/typed/' f; git commit -qam work")
			anotherToolsNote(d, 10)
			d.Sh("sed -i 's/^5$/5\\nmore/' f; cotenant commit --amend f")
			d.Try("git notes --ref ai show HEAD@{1}").Says("t_00000000000001 10\n")
			d.Try("git notes --ref ai show").Says("t_00000000000001 11\n", `"model":"big"`)
			peer.Sh("git mv f g; sed -i '1i amp' g; git commit -qam peer; git push -q")
			d.Sh("cotenant pull")
			d.Try("git notes --ref ai show").Says("g\n  s_00000000000001::t_00000000000001 12\n---")
			wantBlame(d, "g", "amp amp-one work")
		})
	}
}

func TestANoteThatGitCopiedIsReadWithItsNewNumbers(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Write(".cotenant.toml", "[history]\nnotes = true\n")
	d.Sh("seq 30 >f; git add .; git commit -qm f; git config notes.rewriteRef 'refs/notes/*'")
	peer := d.Remote()
	one.run("sed -i s/^10$/one/ f")
	two.run("sed -i s/^11$/two/ f")
	call := two.begin(two.shellCall("make"))
	d.Sh("sed -i s/^20$/saved/ f")
	two.finish(call)
	d.Sh("cotenant commit --take -m both f")
	peer.Sh("sed -i '1i top' f; git commit -qam peer; git push -q")
	d.Sh("git pull -q --rebase; cotenant push")
	peer.Sh("cotenant pull")
	wantBlame(peer, "f", "one claude-one both; two codex-two both")
}

func TestBlameFindsASessionThatAnotherNoteDescribes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("../first", "b\n  00000000000000aa 1\n---\n"+`{"prompts":{"00000000000000aa":{"agent_id":{"tool":"amp","id":"one"}}}}`)
	d.Write("../second", "a\n  00000000000000aa 4\n---\n"+`{"prompts":{}}`)
	d.Sh("git notes --ref ai add -F ../first; echo amp >>a; git commit -qam more; git notes --ref ai add -F ../second")
	wantBlame(d, "a", "amp amp-one more")
}
