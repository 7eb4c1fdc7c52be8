package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/agent"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

func (d *doctor) checkHooks(ctx context.Context, configHooks bool) {
	if !setup.Installed(d.w.Repo) {
		d.report("hooks", Serious, "cotenant install",
			"the git hooks are not installed, so plain git commands are not checked")
		return
	}
	dir := d.w.Repo.HooksDir(d.settings)
	for _, event := range setup.Events {
		if setup.IsOutdated(d.w.Repo, event) {
			d.report(event, Warning, "cotenant install", "the %s hook was installed by another version of cotenant",
				event)
		}
		byConfig := configHooks && d.settings.Get("hook.cotenant-"+event+".command") != ""
		onlyByConfig := byConfig && !disk.Exists(filepath.Join(dir, event))
		switch {
		case !setup.Wanted(d.w.Repo, event):
			d.report(event, Warning, "cotenant install", "the %s hook was left out, so git stash is not guarded", event)
		case hookrun.ReachesCotenant(dir, event) || onlyByConfig:
			d.probe(ctx, event)
		case byConfig: // probing would run the other hook
			d.report(event, Warning, "cotenant install",
				"the %s hook file was displaced; the config hook still checks, but cannot hide other work from it",
				event)
		default:
			d.report(event, Serious, "cotenant install", "the %s hook was displaced or removed; git looks for it in %q",
				event, dir)
		}
	}
}

// probe has git run the hook, which answers through a file and does nothing else.
func (d *doctor) probe(ctx context.Context, event string) {
	dir, err := os.MkdirTemp("", "cotenant-probe-")
	if err == nil {
		defer os.RemoveAll(dir)
		answer := filepath.Join(dir, "answer")
		err = setup.Unshadowed(d.w.Repo).
			Git("hook", "run", event).AsTyped().Env(setup.ProbeVariable + "=" + answer).Run(ctx)
		if disk.Exists(answer) {
			d.report(event, Fine, "", "the %s hook fires", event)
			return
		}
	}
	d.report(event, Serious, "cotenant install", "the %s hook does not reach cotenant: %v",
		event, cmp.Or(err, errors.New("it ended without running it")))
}

// checkSubmodules looks at each checked-out submodule, which has hooks of its own.
func (d *doctor) checkSubmodules(ctx context.Context) {
	if !disk.Exists(d.w.Repo.Abs(".gitmodules")) {
		return
	}
	tracked, _ := d.w.Repo.IndexBlobs(ctx) // checkIndex reports a failure
	maps.DeleteFunc(tracked, func(_ string, blob git.Blob) bool { return blob.Mode != git.ModeSubmodule })
	for _, path := range slices.Sorted(maps.Keys(tracked)) {
		repo, err := git.Find(ctx, d.w.Repo.Abs(path))
		if err == nil && repo.Root != d.w.Repo.Root && !setup.Installed(repo) {
			d.report("submodule", Warning, "cotenant install -C "+d.w.Paths.Arguments(path),
				"the git hooks are not installed in the submodule %s", d.w.Paths.Shown(path))
		}
	}
}

func (d *doctor) checkManagers() {
	dir := d.w.Repo.HooksDir(d.settings)
	for _, event := range GitEvents() {
		hook := filepath.Join(dir, event)
		script, _ := hookrun.ReadHook(hook)
		manager := hookrun.Manager(script)
		stashes := event == "pre-commit" || hookrun.IsFramework(script)
		if manager != "" && stashes && !hookrun.ReachesCotenant(dir, event) {
			d.report("shield", Serious, "cotenant install",
				"%s runs without the mask at %s, where it can take other writers' changes off the disk", manager, event)
		}
		for _, command := range d.settings.ConfiguredHooks(event) {
			if hookrun.IsFramework([]byte(command.Value)) {
				d.report("shield", Serious,
					"install it as a hook file instead, or commit and push only through cotenant",
					"%s runs the pre-commit framework as a config hook, which cannot be masked under plain git",
					command.Key)
			}
		}
	}
	manifest, _ := os.ReadFile(d.w.Repo.Abs("package.json"))
	if bytes.Contains(manifest, []byte(`"lint-staged"`)) {
		d.report("stash", Warning, "run it as lint-staged --no-stash; cotenant snapshots the tree first",
			"lint-staged keeps its backup on the stash stack, which all worktrees share")
	}
}

func (d *doctor) checkAgents(configHooks bool) {
	for _, known := range agents.All {
		name, report := known.Name, agent.Inspect(d.w, known.Name)
		if report.Proven != "" {
			d.report(name, Fine, "", "%s", report.Proven)
		}
		for _, lack := range report.Broken {
			d.report(name, Serious, lack.Fix, "%s", lack.Problem)
		}
		for _, lack := range report.Doubtful {
			d.report(name, Warning, lack.Fix, "%s", lack.Problem)
		}
		checkedByConfig := configHooks && d.settings.Get("hook.cotenant-pre-commit.command") != ""
		if report.Proven != "" && known.SkipsGitHooks != "" && !checkedByConfig {
			d.report(name, Warning, "use git 2.54 or later, and run cotenant install again",
				"%s, so no git hook file runs for its commands; only the guard checks them", known.SkipsGitHooks)
		}
	}
	if count, last := agent.Problems(d.w); count > 0 {
		d.report("agent hook", Warning, "", "%s in the last day, answered neutrally; the last was: %s",
			text.Count(count, "hook call")+" failed", last)
	}
}
