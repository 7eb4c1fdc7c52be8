//go:build unix

package torture

import (
	"fmt"
	"strings"
	"time"
)

// The last two writers do all their work in pull requests.
const firstWithBranch = writers - 2

// mergeOnForge merges or squashes $B, in a clone that stands in for a forge.
const mergeOnForge = `cd ../forge-$W
until git fetch -q && git reset -q --hard origin/main &&
	{ git merge -q $HOW origin/$B || exit 1; } && git commit -q --allow-empty -m "$W: merged" && git push -q origin HEAD:main; do sleep 0.1; done`

// insist repeats a step until it has succeeded.
func (a *actor) insist(step func() int) bool {
	for range 30 {
		if step() == 0 {
			return true
		} else if a.surprised.Load() {
			return false
		}
		time.Sleep(200 * time.Millisecond)
	}
	a.tally("gave up", false, a.dir.Try("cotenant status; cotenant pull --carry").String())
	return false
}

func (a *actor) shipPullRequests() {
	a.onBranch = true
	for !a.finished() && a.shipPullRequest() {
	}
}

func (a *actor) shipPullRequest() bool {
	branch := fmt.Sprintf("%s-%d", a.name, a.serial.Add(1))
	if !a.insist(func() int {
		status, _ := a.run(step{name: "branch", script: "exec cotenant branch " + branch})
		return status
	}) {
		return false
	}
	a.put("edit", a.tools.edit, a.name+".txt")
	for range a.random.IntN(40) {
		switch n := a.random.IntN(100); {
		case n < 25:
			a.editSource()
		case n < 45:
			a.put("append", a.tools.appendEntry, "log.md")
		case n < 49:
			a.format()
		case n < 53:
			a.try()
		case n < 63:
			a.commitMine()
		default:
			a.put("edit", a.tools.edit, a.name+".txt")
		}
	}
	if !a.insist(a.commitMine) || !a.insist(a.push) {
		return false
	}
	how := []string{"--no-ff --no-commit", "--squash"}[a.random.IntN(2)]
	if status, _ := a.run(step{name: "merge on the forge", script: mergeOnForge, env: []string{"B=" + branch, "HOW=" + how}, spared: true}); status != 0 {
		return false
	}
	return a.insist(a.pull) && a.tally("branch given up", !strings.Contains(a.dir.Try("cotenant branch").Stdout, branch+" "), branch)
}
