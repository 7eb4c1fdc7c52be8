package commands

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/staging"
)

func (c *call) stagingCommands() []*cli.Command {
	const category = "2. commit and share"
	carry := func() cli.Flag {
		return boolFlag("carry", "keep uncommitted changes on top of incoming ones, if they merge cleanly")
	}
	return []*cli.Command{
		c.command(category, spec{
			name: "add", args: "PATH...", most: -1, usage: "stage exactly the named files", run: c.add,
			flags: []cli.Flag{takeFlag(), sweepFlag("A", "u", "update")}, example: "cotenant add notes.txt",
		}),
		c.command(category, spec{
			name: "diff", args: "[PATH...]", most: -1,
			usage: "show your own uncommitted changes, as commit --mine would commit them", run: c.diff,
			flags: []cli.Flag{
				textFlag("writer", "show those of `WRITER` instead"), boolFlag("stat", "only count the lines"),
				boolFlag("all", "with the commits that have not been merged"), likelyToLookFlag(),
			},
			example: "cotenant diff --stat",
		}),
		c.command(category, spec{
			name: "try", args: "[PATH...] -- COMMAND...", most: -1, wraps: true,
			usage: "run a command on HEAD and your own changes alone, in a private tree", run: c.try,
			about: "With PATHs, the tree holds what commit would commit of them. The exit status is the command's.",
			flags: []cli.Flag{
				boolFlag("mine", "only your lines of the PATHs"), likelyToLookFlag(),
				textFlag("rev", "run it on the commit `REV` alone"),
				boolFlag("keep", "merge what it changes in tracked and new files into the checkout, as yours"),
				textFlag("writer", "run it on the changes of `WRITER` instead"),
			},
			example: "cotenant try -- git diff --cached --stat\ncotenant try --rev HEAD -- ls",
		}),
		c.command(category, c.commitSpec()),
		c.command(category, c.resolveSpec()),
		c.command(category, spec{
			name: "branch", args: "[NAME]", most: 1, actsForOthers: true,
			usage: "take a branch of your own without switching the tree, or list who has which", run: c.branch,
			about: "Your commits and pushes then go to that branch. " +
				"HEAD stays where it is, and your files stay on disk.",
			flags: []cli.Flag{
				textFlag("from", "start a new branch at `REV`, or stack it on that branch; with --update, bring that in"),
				boolFlag("update", "bring the base's new commits into your branch"),
				boolFlag("resolve", "settle the conflict that NAME or --update has met in a scratch worktree, and print its path"),
				boolFlag("leave", "take your branch's changes off the disk, and give it up"),
			},
			example: "cotenant branch fix-login\ncotenant branch\ncotenant branch --leave",
		}),
		c.command(category, spec{
			name: "park", args: "[NAME]", most: 1, actsForOthers: true, run: c.park,
			usage: "put your work on a branch, and take it off the disk until somebody takes that up",
			about: "It goes to your own branch, or else to a new one. No hook judges that commit. " +
				"cotenant branch lists it, and cotenant branch NAME takes it up.",
			example: "cotenant park",
		}),
		c.command(category, spec{
			name: "pull", usage: "fetch and rebase in a dirty tree, without a stash", run: c.pull,
			flags: []cli.Flag{
				carry(),
				boolFlag("resolve", "settle a conflict between commits in a scratch worktree, and print its path"),
				boolFlag("continue", "finish after editing the scratch worktree"),
				boolFlag("abort", "give the scratch worktree up"),
				textFlag("squashed", "say that the incoming `COMMIT` is a squash of your addition to a counter"),
				textFlag("not-squashed", "say that the incoming `COMMIT` is another addition of the same amount"),
			},
			example: "cotenant pull --carry",
		}),
		c.command(category, spec{
			name: "push", usage: "pull, then push, without dropping anybody's work", run: c.push, actsForOthers: true,
			flags:   []cli.Flag{carry(), boolFlag("mine", "push only your own commits")},
			example: "cotenant push",
		}),
		c.command(category, spec{
			name: "preflight", args: "[PATH...] [-- COMMAND...]", most: -1, wraps: true,
			usage: "check that the tree equals its upstream, before a deploy", run: c.preflight,
			flags:   []cli.Flag{boolFlag("export", "run the command in a private tree of the upstream instead")},
			example: "cotenant preflight --export -- ls",
		}),
	}
}

func (c *call) pathsOrSweep() []string {
	if c.Bool("all") && len(c.args) == 0 {
		return []string{":/"}
	}
	return c.args
}

func (c *call) add() error {
	paths, err := staging.Add(c.ctx, c.caller, staging.AddOptions{Paths: c.pathsOrSweep(), Take: c.Bool("take")})
	return show(c, pathList{paths}, err, func() {
		c.listPaths("staged ", paths)
		if len(paths) == 0 {
			c.say("nothing to stage: no changes there")
		}
	})
}

func (c *call) pull() error {
	if err := c.atMostOne("resolve", "continue", "abort", "squashed", "not-squashed"); err != nil {
		return err
	}
	pull := staging.Pull
	switch {
	case c.Bool("resolve"):
		return c.showWorktree(staging.Resolve(c.ctx, c.caller))
	case c.Bool("abort"):
		return show(c, struct{}{}, staging.Abort(c.ctx, c.caller), func() {})
	case c.Bool("continue"):
		pull = staging.Continue
	}
	result, err := pull(c.ctx, c.caller, staging.PullOptions{
		Carry: c.Bool("carry"), Squashed: c.String("squashed"), NotSquashed: c.String("not-squashed"),
	})
	return show(c, result, err, func() {
		if result.Moved != "" {
			c.say("your branch %s has moved on; see its commits: git log %s", result.Moved, text.Quote(result.Moved))
		}
		if result.Old == result.New {
			if result.Moved == "" {
				c.say("%s is up to date with %s", result.Branch, result.Upstream)
			}
			return
		}
		c.say("%s is now at %s: %s in from %s, %s on top", result.Branch, text.Short(result.New),
			text.Count(len(result.Paths), "file"), result.Upstream, text.Count(result.Replayed, "local commit"))
	})
}

func (c *call) showWorktree(dir string, err error) error {
	return show(c, struct {
		Worktree string `json:"worktree"`
	}{dir}, err, func() { c.say("%s", dir) })
}

func (c *call) push() error {
	result, err := staging.Push(c.ctx, c.caller, staging.PushOptions{Carry: c.Bool("carry"), Mine: c.Bool("mine")})
	return show(c, result, err, func() {
		c.say("pushed %s to %s", text.Count(len(result.Commits), "commit"), result.Upstream)
		for _, commit := range result.Commits[max(0, len(result.Commits)-50):] {
			c.say("  %s %s: %s", text.Short(commit.ID), cmp.Or(commit.Writer, commit.Author), commit.Subject)
		}
		if result.PullRequest != "" {
			c.say("if it has no pull request yet: %s", result.PullRequest)
		}
	})
}

func (c *call) preflight() error {
	options := staging.PreflightOptions{Paths: c.args, Export: c.Bool("export")}
	options.Command, _ = c.program() // the command is optional
	commit, err := staging.Preflight(c.ctx, c.caller, options)
	return show(c, struct {
		Commit string `json:"commit"`
	}{commit}, err, func() {
		if options.Command == nil {
			c.say("safe to deploy: the same as the upstream, %s", text.Short(commit))
		}
	})
}
