package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// agentInShell lets a script act as an agent, where a fakeAgent cannot follow: as another user, or on a private mount.
const agentInShell = `hook() {
		printf '{"hook_event_name":"%s","session_id":"one","transcript_path":"","cwd":"%s","tool_use_id":"call",
			"tool_name":"Bash","tool_input":{"command":"%s"}}' "$1" "$PWD" "$2" | cotenant hook claude
	}
	denied() { hook PreToolUse "$1" | grep '"deny"' | grep -F "$2" >/dev/null || { echo "$1 is not denied with: $2"; exit 1; }; }
	passes() { if hook PreToolUse "$1" | grep '"deny"'; then exit 1; fi; sh -ec "$1"; hook PostToolUse "$1" >/dev/null; }
	`

func TestOnAFullDiskNothingIsLostAndDeletingOutputEndsIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "unshare")
	d := testkit.Sandbox(t)
	if d.Try("unshare -rm mount -t tmpfs none .").Status != 0 {
		t.Skip("missing program: unshare, with the right to mount a tmpfs")
	}
	d.Write("../steps", agentInShell+`mount -t tmpfs -o size=4m none "$PWD"; cd "$PWD" || exit 1
		git init -q; echo {} >package.json; git add .; git commit -qm first
		export XDG_CACHE_HOME="$PWD/.git/cache" # or the copies would go there
		printf '.env\nnode_modules\ndist\n' >.git/info/exclude; echo key >.env
		fill() { mkdir -p $1; cat /dev/zero >$1/filler 2>/dev/null || :; }
		for output in node_modules dist; do
			head -c 100000 /dev/urandom >work; cp work ../expected; fill $output
			denied 'sh ../script' 'free some space'
			passes 'git log'
			passes "rm -r $output"
			echo 'rm work' >../script; passes 'sh ../script'
			cotenant backup restore work; cmp work ../expected
		done
		echo 'rm .env; cat /dev/zero >dist 2>/dev/null || :' >../script; passes 'sh ../script'
		rm dist; cotenant backup restore .env; grep -x key .env`)
	d.Sh("unshare -rm sh -e ../steps")
}

func TestWhatCannotBeReadStopsWorkOnlyIfItIsWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`printf 'data\n.env\n' >.git/info/exclude; mkdir -p data/closed; echo x | tee .env data/closed/x data/file >data/open
		chmod 0 data/closed data/file`)
	boundByPermissions(d)(agentInShell + `echo 'rm -f .env data/open data/file' >../script; passes 'sh ../script'
		cotenant backup restore .env; cotenant backup restore data/open
		cotenant doctor | grep 'data/closed cannot be copied'
		denied 'rm -rf data' 'data/closed cannot be copied'
		echo work >notes; chmod 0 notes
		denied 'sh ../script' 'chmod u+r notes'
		passes 'chmod u+r notes'
		passes 'sh ../script'`).Exits(0)
}
