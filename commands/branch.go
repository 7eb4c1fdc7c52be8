package commands

import (
	"fmt"
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging"
)

func (c *call) branch() error {
	if err := c.atMostOne("update", "leave"); err != nil {
		return err
	}
	options, acts := staging.BranchOptions{From: c.String("from")}, c.Bool("update") || c.Bool("leave")
	takesFrom := len(c.args) > 0 || c.Bool("update")
	fromIsUsable := options.From != "" && takesFrom
	switch {
	case acts && len(c.args) > 0:
		return failure.New(failure.Usage, "--update and --leave work on your own branch, and take no name")
	case c.IsSet("from") && !fromIsUsable:
		return failure.New(failure.Usage, "--from needs a commit, and goes with a name or --update").
			Fix("for example: cotenant branch fix-login --from HEAD")
	case c.Bool("resolve") && !takesFrom, c.Bool("resolve") && len(c.args) > 0 && options.From != "":
		return failure.New(failure.Usage, "--resolve goes with a name alone, or with --update")
	case c.Bool("resolve"):
		return c.showWorktree(staging.ResolveBranch(c.ctx, c.caller, strings.Join(c.args, ""), options))
	case c.Bool("update"):
		result, err := staging.UpdateBranch(c.ctx, c.caller, options)
		return c.showBranched(result, err, "your branch is ")
	case c.Bool("leave"):
		result, err := staging.LeaveBranch(c.ctx, c.caller)
		if err == nil && result.Name == "" {
			return show(c, result, nil, func() { c.say("you have no branch of your own") })
		}
		return c.showBranched(result, err, "gave up ")
	case len(c.args) > 0:
		result, err := staging.TakeBranch(c.ctx, c.caller, c.args[0], options)
		return c.showBranched(result, err, "your commits now go to ")
	}
	all, err := staging.Branches(c.ctx, c.caller)
	return show(c, struct {
		Branches []staging.Branch `json:"branches"`
	}{all}, err, func() {
		for _, branch := range all {
			holder := writer.Label(branch.Writer)
			if branch.Parked {
				holder = "parked by " + holder
			}
			c.say("%s: %s", holder, describeBranch(branch))
		}
		if len(all) == 0 {
			c.say("nobody has a branch; take one with: cotenant branch NAME")
		}
	})
}

func (c *call) park() error {
	result, err := staging.Park(c.ctx, c.caller, strings.Join(c.args, ""))
	return show(c, result, err, func() {
		if result.Name == "" {
			c.say("nothing to park; see what has changed with: cotenant status")
			return
		}
		c.say("parked %s", describeBranch(result.Branch))
		c.summarisePaths("changed on disk: ", result.Paths)
		c.say("to take it up: cotenant branch %s", text.Quote(result.Name))
	})
}

func (c *call) showBranched(result *staging.Branched, err error, opening string) error {
	return show(c, result, err, func() {
		if result.Name != "" { // an update may have found the branch merged
			c.say("%s%s", opening, describeBranch(result.Branch))
		}
		c.summarisePaths("changed on disk: ", result.Paths)
	})
}

func describeBranch(branch staging.Branch) string {
	row := fmt.Sprintf("%s, %d ahead of and %d behind %s", branch.Name, branch.Ahead, branch.Behind, branch.Base)
	switch {
	case branch.Merged:
		return row + ", merged"
	case branch.Pushed:
		return row + ", pushed"
	case branch.Ahead > 0:
		return row + ", not pushed"
	}
	return row
}
