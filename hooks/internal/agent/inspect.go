package agent

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// A Report is what can be told about one agent's hooks in a tree.
type Report struct {
	Proven   string // "" if they are not installed, or something is Broken
	Broken   []Lack
	Doubtful []Lack
}

// A Lack is something wrong or unproven, and its fix.
type Lack struct{ Problem, Fix string }

// Inspect looks at an agent's settings, and at whether its hooks have been heard from.
func Inspect(w *workspace.Workspace, name string) (report Report) {
	a, _ := find(name)
	installed := a.installedIn(w)
	for _, p := range a.places(w) {
		p.inspect(&report)
	}
	if relay, _ := a.relay(); len(installed) > 0 && a.hasRelay() {
		relay.inspect(&report)
	}
	if len(installed) == 0 || len(report.Broken) > 0 {
		return report
	}
	if _, err := proc.LookPath("cotenant"); err != nil {
		problem := "cotenant is not on PATH, so the " + name + " hooks do nothing"
		return Report{Broken: []Lack{{problem, installed[0].install}}}
	}
	forUser := "cotenant install --user --agent " + name
	if a.Settings.StartDirOnly && !a.isForUser() && !a.hasRelay() {
		report.Doubtful = append(report.Doubtful, Lack{a.startDirLimit(), installed[0].install})
	}
	toWork := cmp.Or(a.Settings.AfterInstall, "start a new session, and trust the folder if it asks")
	report.Proven = "the " + name + " hooks are set up"
	switch heard := lastHeard(w, name); {
	case w.InShellOf(a.Agent) && w.Journal.Writer(w.Writer).Hooked == "":
		problem := "this " + name + " session runs no hook, so nothing guards it"
		report.Broken = append(report.Broken, Lack{problem, toWork + "; or: " + forUser})
	case heard.IsZero():
		problem := "no " + name + " hook has run here yet, so it is not proven that " + a.Program + " loads them"
		report.Doubtful = append(report.Doubtful, Lack{problem, toWork})
	default:
		report.Proven += ", and last ran " + text.Ago(heard)
	}
	return report
}

func (p place) inspect(report *Report) {
	broken := func(problem string) { report.Broken = append(report.Broken, Lack{problem, p.install}) }
	content := p.read()
	added, wasInstalled, _ := record.Load[additions](p.additions)
	switch heldRelay := len(added.Projects) > 0; {
	case !p.isIn(content) && wasInstalled && !heldRelay:
		broken("the hooks have been removed from " + p.shown)
		return
	case !p.isInstalled():
		return
	case p.Settings.Plugin != "":
		if string(content) != p.Settings.Plugin {
			report.Doubtful = append(report.Doubtful, Lack{p.shown + " is not the plugin of this version", p.install})
		}
		return
	}
	settings, err := p.parse(content)
	if err != nil {
		broken(err.Error())
		return
	}
	isMissing := func(hook agents.Hook) bool { return !hook.Late && p.locate(settings, hook).key == nil }
	isOutdated := func(hook agents.Hook) bool {
		found := p.locate(settings, hook)
		return found.key == nil || found.narrow
	}
	isShOnly := func(hook agents.Hook) bool { return p.locate(settings, hook).shOnly != nil }
	missing := lists.Filter(p.Settings.Installed(), isMissing)
	switch {
	case len(missing) > 0:
		broken(fmt.Sprintf("%s lacks the %s hook", p.shown, missing[0].Event))
	case settings.DisableAllHooks:
		broken(p.shown + " sets disableAllHooks")
	case slices.ContainsFunc(p.Settings.Installed(), isOutdated):
		problem := "the hooks in " + p.shown + " should be renewed: they miss some calls, such as those of MCP tools"
		report.Doubtful = append(report.Doubtful, Lack{problem, p.install})
	case slices.ContainsFunc(p.Settings.Installed(), isShOnly):
		problem := "the hooks in " + p.shown + " should be renewed: they fail in PowerShell and cmd, as on Windows"
		report.Doubtful = append(report.Doubtful, Lack{problem, p.install})
	}
}

func lastHeard(w *workspace.Workspace, name string) (last time.Time) {
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		if known.Hooked == name && known.Seen.After(last) {
			last = known.Seen
		}
	}
	return last
}
