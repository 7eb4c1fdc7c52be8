package recorder

import (
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// noteInstall records what a call may have done to installed packages, for private trees to tell whose that is.
func noteInstall(w *workspace.Workspace, call journal.Call, ran bool, events []journal.Event) {
	const mostEdited = 100
	install := journal.Install{Writer: call.Writer}
	if ran && packagers.MayInstall(call.Rewrites) {
		install.Began, install.Ended, install.Requests = call.Started, time.Now(), call.Requests
	}
	for _, event := range events {
		if packagers.PackageOf(event.Path) != "" && len(install.Edited) < mostEdited {
			install.Edited = append(install.Edited, event.Path)
		}
	}
	if !install.Ended.IsZero() || len(install.Edited) > 0 {
		w.Console.WarnIfUnjournalled(w.Journal.AddInstall(install))
	}
}
