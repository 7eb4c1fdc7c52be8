package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

func (c *call) setupCommands() []*cli.Command {
	const category = "5. set up"
	return []*cli.Command{
		c.command(category, spec{
			name: "install", usage: "add the git hooks, and with --agent a coding agent's", run: c.install,
			about: "Existing hooks keep running, and cannot stash your neighbours' work.",
			flags: []cli.Flag{
				&cli.StringSliceFlag{
					Name:  "agent",
					Usage: "also guard `AGENT`: " + strings.Join(hooks.Agents(), ", ") + ", or all that are on PATH",
				},
				boolFlag("user", "write your own settings of the agent, which cover every repository and folder"),
				boolFlag("no-reference-transaction",
					"leave out the hook that guards git stash; it slows fetches of many refs"),
				boolFlag("no-fsmonitor",
					"leave core.fsmonitor unset; then nothing is copied before git discards work in a terminal"),
			},
			example: "cotenant install --agent " + hooks.Agents()[0],
		}),
		c.command(category, spec{
			name: "doctor", usage: "prove that the hooks fire, and list hazards with their fixes", run: c.doctor,
			example: "cotenant doctor",
		}),
		c.command(category, spec{
			name: "uninstall", usage: "remove what install added", run: c.uninstall,
			flags: []cli.Flag{
				boolFlag("purge",
					"delete this worktree's journal and backups too; with --user, those of the files in no repository"),
				boolFlag("user", "only what install --user added to the agents' settings"),
			},
			example: "cotenant uninstall",
		}),
		c.command(category, spec{
			name: "guard", args: "-- 'SHELL'", least: 1, most: -1,
			usage: "judge a shell command as an agent's hook would, without running it", run: c.guard,
			flags:   []cli.Flag{textFlag("shell", "read the command as `NAME` does: sh, which is the default, powershell or cmd")},
			example: "cotenant guard -- 'git status'",
		}),
		c.command(category, spec{
			name: "hook", args: "EVENT|AGENT [ARGUMENT...]", least: 1, most: -1,
			usage: "answer a hook of git or of a coding agent", run: c.hook,
			flags: []cli.Flag{
				textFlag("script", "the installed `SHIM` that is calling"),
				boolFlag("from-config", "a config hook is calling"),
			},
			example: "cotenant hook pre-commit",
		}),
		c.command(category, spec{
			name: "completion", args: "bash|zsh|fish", least: 1, most: 1, usage: "print a shell's completion script",
			run: c.completion, example: "cotenant completion bash > cotenant.bash",
		}),
		c.command(category, spec{
			name: "manual", usage: "print the man page", run: c.manual,
			flags:   []cli.Flag{boolFlag("markdown", "print the command reference as Markdown instead")},
			example: "cotenant manual > cotenant.1",
		}),
		c.command(category, spec{
			name: "version", usage: "print the version", run: c.printVersion, example: "cotenant version",
		}),
	}
}

func (c *call) showChanges(changes []string, err error, otherwise string) error {
	return show(c, struct {
		Changes []string `json:"changes"`
	}{append([]string{}, changes...)}, err, func() { c.say("%s", cmp.Or(strings.Join(changes, "\n"), otherwise)) })
}

func (c *call) install() error {
	options := hooks.InstallOptions{
		NoReferenceTransaction: c.Bool("no-reference-transaction"), NoFSMonitor: c.Bool("no-fsmonitor"),
		User: c.Bool("user"),
	}
	for _, list := range c.repeated("agent") {
		options.Agents = append(options.Agents, strings.Split(list, ",")...)
	}
	changes, err := hooks.Install(c.ctx, c.caller, options)
	return c.showChanges(changes, err, "already installed")
}

func (c *call) uninstall() error {
	uninstall := hooks.Uninstall
	if c.Bool("user") {
		uninstall = hooks.UninstallUser
	}
	changes, err := uninstall(c.ctx, c.caller, c.Bool("purge"))
	return c.showChanges(changes, err, "nothing was installed")
}

// errRefusedAsShown is the exit status of a command whose output already says why.
var errRefusedAsShown = failure.New(failure.Refused, "%w", failure.ErrReported)

func (c *call) doctor() error {
	diagnosis, err := hooks.Doctor(c.ctx, c.caller)
	err = show(c, diagnosis, err, func() {
		for _, finding := range diagnosis.Findings {
			styles := map[hooks.Severity]string{hooks.Fine: green, hooks.Warning: yellow, hooks.Serious: red}
			severity := c.palette().paint(styles[finding.Severity], fmt.Sprintf("%-7s", finding.Severity))
			c.printf("%s %s\n", severity, text.Block(finding.Detail))
			if finding.Fix != "" {
				c.say("        fix: %s", finding.Fix)
			}
		}
	})
	if err == nil && !diagnosis.OK {
		return errRefusedAsShown
	}
	return err
}

func (c *call) guard() error {
	script := c.args[0]
	if len(c.args) > 1 { // the shell has already split it
		script = text.Quote(c.args...)
	}
	decision, err := hooks.GuardIn(c.ctx, c.caller, cmp.Or(c.String("shell"), string(text.Sh)), script)
	err = show(c, decision, err, func() { c.say("%s: %s", decision.Decision, decision.Reason) })
	if err == nil && decision.Decision == hooks.Deny {
		return errRefusedAsShown
	}
	return err
}

func (c *call) hook() error {
	name := c.args[0]
	switch {
	case slices.Contains(hooks.Agents(), name) && slices.Contains(c.args[1:], hooks.IfInstalled):
		hooks.RunAgentIfInstalled(c.ctx, c.caller, name, c.stdin, c.stdout)
		return nil
	case slices.Contains(hooks.Agents(), name):
		hooks.RunAgent(c.ctx, c.caller, name, c.stdin, c.stdout)
		return nil
	case slices.Contains(hooks.GitEvents(), name):
		return hooks.RunGit(c.ctx, c.caller, hooks.GitCall{
			Event: name, Args: c.args[1:], Input: c.stdin, Output: c.stdout, Script: c.String("script"),
			FromConfig: c.Bool("from-config"),
		})
	}
	// Not a usage error: to an agent, status 2 would mean "deny".
	problem := failure.New(failure.General, "unknown hook %q", name)
	if closest := text.Closest(name, slices.Concat(hooks.Agents(), hooks.GitEvents())); closest != "" {
		problem.Fix("did you mean %s?", closest)
	}
	return problem
}
