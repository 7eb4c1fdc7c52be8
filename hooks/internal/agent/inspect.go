package agent

import (
	"cmp"
	"fmt"
	"os/exec"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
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
	for _, p := range a.places(w) {
		p.inspect(&report)
	}
	installed := a.installedIn(w)
	if len(installed) == 0 || len(report.Broken) > 0 {
		return report
	}
	if _, err := exec.LookPath("cotenant"); err != nil {
		problem := "cotenant is not on PATH, so the " + name + " hooks do nothing"
		return Report{Broken: []Lack{{problem, installed[0].install}}}
	}
	forUser := "cotenant install --user --agent " + name
	if a.Settings.StartDirOnly && !a.isForUser() {
		report.Doubtful = append(report.Doubtful, Lack{a.startDirLimit(), forUser})
	}
	toWork := cmp.Or(a.Settings.AfterInstall, "start a new session in the root, and trust the folder if it asks")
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
	switch {
	case !p.isIn(content) && disk.Exists(p.additions):
		broken("the hooks have been removed from " + p.shown)
		return
	case !p.isIn(content):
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
	isMissing := func(hook agents.Hook) bool { return p.locate(settings, hook.Event) == nil }
	missing := lists.Filter(p.Settings.Installed(), isMissing)
	switch {
	case len(missing) > 0:
		broken(fmt.Sprintf("%s lacks the %s hook", p.shown, missing[0].Event))
	case settings.DisableAllHooks:
		broken(p.shown + " sets disableAllHooks")
	}
}

func (a adapter) isForUser() bool {
	user, err := a.forUser()
	return err == nil && a.isIn(user.read())
}

func (a adapter) startDirLimit() string {
	return a.Program + " reads " + a.Settings.File +
		" only when it is started in the root, so other sessions run no hook"
}

func lastHeard(w *workspace.Workspace, name string) (last time.Time) {
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		if known.Hooked == name && known.Seen.After(last) {
			last = known.Seen
		}
	}
	return last
}
