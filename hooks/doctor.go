package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/agent"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/shield"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// A Finding is the result of one of Doctor's checks.
type Finding struct {
	Check    string `json:"check"`
	Severity string `json:"severity"` // "ok", "warning" or "serious"
	Detail   string `json:"detail"`
	Fix      string `json:"fix,omitempty"`
}

// A Diagnosis is the answer to Doctor.
type Diagnosis struct {
	OK       bool      `json:"ok"` // nothing serious was found
	Findings []Finding `json:"findings"`
}

const (
	fine    = "ok"
	warning = "warning"
	serious = "serious"
)

type doctor struct {
	*workspace.Workspace
	Diagnosis
	settings git.Settings
}

func (d *doctor) report(check, severity, fix, format string, args ...any) {
	d.OK = d.OK && severity != serious
	d.Findings = append(d.Findings, Finding{check, severity, fmt.Sprintf(format, args...), fix})
}

// Doctor proves that the hooks fire, and lists hazards with their fixes.
func Doctor(ctx context.Context, caller Caller) (*Diagnosis, error) {
	quiet := caller
	quiet.Messages = nil
	w, err := workspace.OpenLenient(ctx, quiet)
	if err != nil {
		return nil, err
	}
	d := &doctor{Workspace: w, Diagnosis: Diagnosis{OK: true}}
	supported, version, err := w.Repo.AtLeast(ctx, 2, 39)
	if err != nil {
		return nil, err
	}
	if supported {
		d.report("git", fine, "", "git %s", version)
	} else {
		d.report("git", serious, "install git 2.39 or later", "git %s is too old", version)
	}
	if d.settings, err = setup.Settings(ctx, w.Repo); err != nil {
		return nil, err
	}
	if _, err := config.Load(w.Repo.Root); err != nil {
		d.report("config", serious, cmp.Or(strings.Join(failure.From(err).Fixes, "; "), "edit "+config.FileName), "%v", err)
	}
	if err := landing.Recover(ctx, w); err != nil {
		d.report("recovery", serious, strings.Join(failure.From(err).Fixes, "; "), "%v", err)
	}
	configHooks, _, _ := w.Repo.AtLeast(ctx, 2, 54)
	d.checkHooks(ctx, configHooks)
	d.checkSubmodules(ctx)
	d.checkManagers()
	d.checkAgents(configHooks)
	d.checkAutostash()
	d.checkIndex(ctx)
	d.checkStrandedPatches(ctx)
	d.checkLocks(ctx)
	return &d.Diagnosis, nil
}

func (d *doctor) checkHooks(ctx context.Context, configHooks bool) {
	if !setup.Installed(d.Repo) {
		d.report("hooks", serious, "cotenant install", "the git hooks are not installed, so plain git commands are not checked")
		return
	}
	dir := d.Repo.HooksDir(d.settings)
	for _, event := range setup.Events {
		switch byConfig := configHooks && d.settings.Get("hook.cotenant-"+event+".command") != ""; {
		case !setup.Wanted(d.Repo, event):
			d.report(event, warning, "cotenant install", "the %s hook was left out, so git stash is not guarded", event)
		case setup.Covered(dir, event) || byConfig && !disk.Exists(filepath.Join(dir, event)):
			d.probe(ctx, event)
		case byConfig: // probing would run the other hook
			d.report(event, warning, "cotenant install", "the %s hook file was displaced; the config hook still checks, but cannot shield", event)
		default:
			d.report(event, serious, "cotenant install", "the %s hook was displaced or removed; git looks for it in %q", event, dir)
		}
	}
}

// probe has git run the hook, which answers through a file and does nothing else.
func (d *doctor) probe(ctx context.Context, event string) {
	dir, err := os.MkdirTemp("", "cotenant-probe-")
	if err == nil {
		defer os.RemoveAll(dir)
		answer := filepath.Join(dir, "answer")
		err = setup.Unshadowed(d.Repo).Git("hook", "run", event).AsTyped().Env(setup.ProbeVariable + "=" + answer).Run(ctx)
		if disk.Exists(answer) {
			d.report(event, fine, "", "the %s hook fires", event)
			return
		}
	}
	d.report(event, serious, "cotenant install", "the %s hook does not reach cotenant: %v", event, cmp.Or(err, errors.New("it ended without running it")))
}

// checkSubmodules looks at each checked-out submodule, which has hooks of its own.
func (d *doctor) checkSubmodules(ctx context.Context) {
	if !disk.Exists(d.Repo.Abs(".gitmodules")) {
		return
	}
	tracked, _ := d.Repo.IndexBlobs(ctx) // checkIndex reports a failure
	maps.DeleteFunc(tracked, func(_ string, blob git.Blob) bool { return blob.Mode != git.ModeSubmodule })
	for _, path := range slices.Sorted(maps.Keys(tracked)) {
		if repo, err := git.Find(ctx, d.Repo.Abs(path)); err == nil && repo.Root != d.Repo.Root && !setup.Installed(repo) {
			d.report("submodule", warning, "cotenant install -C "+d.Arguments(path), "the git hooks are not installed in the submodule %s", d.Shown(path))
		}
	}
}

func (d *doctor) checkManagers() {
	dir := d.Repo.HooksDir(d.settings)
	for _, event := range GitEvents() {
		hook := filepath.Join(dir, event)
		script, _ := shield.ReadHook(hook)
		if manager := setup.Manager(script); manager != "" && !setup.Covered(dir, event) && (event == "pre-commit" || shield.IsFramework(script)) {
			d.report("shield", serious, "cotenant install", "%s runs unshielded at %s, where it can take other writers' changes off the disk", manager, event)
		}
		for _, command := range d.settings.ConfiguredHooks(event) {
			if shield.IsFramework([]byte(command.Value)) {
				d.report("shield", serious, "install it as a hook file instead, or commit and push only through cotenant",
					"%s runs the pre-commit framework as a config hook, which cannot be shielded under plain git", command.Key)
			}
		}
	}
	manifest, _ := os.ReadFile(d.Repo.Abs("package.json"))
	if bytes.Contains(manifest, []byte(`"lint-staged"`)) {
		d.report("stash", warning, "run it as lint-staged --no-stash; cotenant snapshots the tree first",
			"lint-staged keeps its backup on the stash stack, which all worktrees share")
	}
}

func (d *doctor) checkAgents(configHooks bool) {
	for _, name := range Agents() {
		installed, problem := agent.Inspect(d.Workspace, name)
		switch {
		case problem != "":
			d.report(name, serious, "cotenant install --agent "+name, "%s", problem)
		case installed:
			d.report(name, fine, "", "the %s hooks are set up", name)
		}
		if installed && name == "gemini" && (!configHooks || d.settings.Get("hook.cotenant-pre-commit.command") == "") {
			d.report(name, warning, "use git 2.54 or later, and run cotenant install again",
				"Gemini CLI blanks core.hooksPath, so no git hook file runs for its commands; only the guard checks them")
		}
	}
	if count, last := agent.Problems(d.Workspace); count > 0 {
		d.report("agent hook", warning, "", "%s in the last day, answered neutrally; the last was: %s", text.Count(count, "hook call")+" failed", last)
	}
}

func (d *doctor) checkAutostash() {
	for _, key := range []string{"rebase.autostash", "merge.autostash", "pull.autostash"} {
		if d.settings.Bool(key) {
			d.report("autostash", serious, "git config "+key+" false", "%s is on, so a plain git pull stashes everybody's work", key)
		}
	}
}

func (d *doctor) checkIndex(ctx context.Context) {
	lock := d.Repo.SharedIndex() + ".lock"
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > 5*time.Second {
		severity := serious
		if d.GitIsRunning() {
			severity = warning
		}
		d.report("index.lock", severity, "if no git command is running: rm "+text.Quote(lock), "index.lock has been there for %s and may be stale", text.Span(time.Since(info.ModTime())))
	}
	head, err := d.Repo.Head(ctx)
	var stale []git.Change
	if err == nil {
		stale, err = d.Repo.Staged(ctx, head)
	}
	if err == nil && d.Repo.Operation(ctx) == "" {
		stale, err = rules.Undoing(ctx, d.Workspace, head, stale)
	} else {
		stale = nil
	}
	if err != nil {
		d.report("index", serious, "", "the index cannot be read: %v", err)
	} else if paths := git.ChangedPaths(stale); len(paths) > 0 {
		d.report("index", serious, "git reset -q "+d.Pathspecs(paths...), "the index is stale: a plain commit would undo newer commits in %s", text.Some(d.AllTyped(paths), 5))
	}
}

// checkStrandedPatches looks for changes that pre-commit or prek took off the disk and never put back.
// They keep every patch, so one counts only if it is this tree's and its result is nowhere.
func (d *doctor) checkStrandedPatches(ctx context.Context) {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	patches := slices.Concat(
		record.Files(cmp.Or(os.Getenv("PRE_COMMIT_HOME"), filepath.Join(cache, "pre-commit")), ""),
		record.Files(filepath.Join(cmp.Or(os.Getenv("PREK_HOME"), filepath.Join(cache, "prek")), "patches"), ".patch"))
	slices.Sort(patches)
	for _, patch := range patches[max(0, len(patches)-100):] {
		info, err := os.Stat(patch)
		if err != nil || !strings.Contains(filepath.Base(patch), "patch") || info.IsDir() || time.Since(info.ModTime()) > 7*24*time.Hour {
			continue
		}
		if d.Repo.Git("apply", "--check", patch).Run(ctx) == nil && d.Repo.Git("apply", "--check", "--reverse", patch).Run(ctx) != nil {
			d.report("stranded patch", warning, "read it, and if the changes are wanted: git apply "+text.Quote(patch),
				"%s, saved %s by a hook framework, holds changes that are not in the tree", patch, text.Ago(info.ModTime()))
		}
	}
}

// checkLocks takes one lock twice. On some network and 9P mounts both succeed.
func (d *doctor) checkLocks(ctx context.Context) {
	once, cancel := context.WithCancel(ctx)
	cancel()
	probe, err := os.CreateTemp(d.Repo.Dir, "cotenant-probe-")
	if err != nil {
		d.report("locks", warning, "", "the git directory is read-only here, so no records are kept")
		return
	}
	defer os.Remove(probe.Name())
	_ = probe.Close()
	first, err := lockfile.Acquire(once, probe.Name())
	if err == nil {
		defer first.Release()
		var second *lockfile.Lock
		if second, err = lockfile.Acquire(once, probe.Name()); err == nil {
			second.Release()
		}
	}
	var held *lockfile.HeldError
	if errors.As(err, &held) {
		d.report("locks", fine, "", "file locks hold")
	} else {
		d.report("locks", serious, "move the checkout to a local file system", "file locks do not hold on this file system")
	}
}
