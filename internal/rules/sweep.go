package rules

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/workspace"
)

// KnownToBe reports whether every file's change is certainly one writer's.
func KnownToBe(name string, files []*attribution.File) bool {
	return !slices.ContainsFunc(files, func(file *attribution.File) bool {
		credit := file.Credit()
		return !credit.Only(name) || credit.Likely
	})
}

// Sweep applies the sweep rule to a refusal: it stands, becomes a warning, or goes.
func Sweep(w *workspace.Workspace, refusal *failure.Error) error {
	switch w.Config.Staging.Sweep {
	case config.Deny:
		return refusal
	case config.Warn:
		reason, _, _ := strings.Cut(refusal.Reason, "; nothing")
		w.Console.Warn("%s\n%s", reason, strings.TrimSuffix(refusal.Detail, "\n"))
	}
	return nil
}

// OwnPaths lists the files that are wholly the caller's, to offer in place of a sweep.
func OwnPaths(w *workspace.Workspace, files []*attribution.File) []string {
	var own []string
	for _, file := range files {
		if file.Credit().Only(w.Writer) {
			own = append(own, file.Path)
		}
	}
	return own
}
