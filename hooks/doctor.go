package hooks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// A Finding is the result of one of Doctor's checks.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Detail   string   `json:"detail"`
	Fix      string   `json:"fix,omitempty"`
}

// A Diagnosis is the answer to Doctor.
type Diagnosis struct {
	OK       bool      `json:"ok"` // nothing serious was found
	Findings []Finding `json:"findings"`
}

// A Severity is how much a Finding matters.
type Severity string

// The severities.
const (
	Fine    Severity = "ok"
	Warning Severity = "warning"
	Serious Severity = "serious"
)

type doctor struct {
	w *workspace.Workspace
	Diagnosis
	settings git.Settings
}

func (d *doctor) report(check string, severity Severity, fix, format string, args ...any) {
	d.OK = d.OK && severity != Serious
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
	d := &doctor{w: w, Diagnosis: Diagnosis{OK: true}}
	supported, version, err := w.Repo.AtLeast(ctx, 2, 39)
	if err != nil {
		return nil, err
	}
	if supported {
		d.report("git", Fine, "", "git %s", version)
	} else {
		d.report("git", Serious, "install git 2.39 or later", "git %s is too old", version)
	}
	if d.settings, err = setup.Settings(ctx, w.Repo); err != nil {
		return nil, err
	}
	if err := w.Config.Broken(); err != nil {
		fixes := strings.Join(failure.From(err).Fixes, "; ")
		d.report("config", Serious, cmp.Or(fixes, "edit "+config.FileName), "%v", err)
	}
	if err := landing.Recover(ctx, w); err != nil {
		d.report("recovery", Serious, strings.Join(failure.From(err).Fixes, "; "), "%v", err)
	}
	configHooks, _, _ := w.Repo.AtLeast(ctx, 2, 54)
	d.checkHooks(ctx, configHooks)
	d.checkMonitor()
	d.checkNet(ctx)
	d.checkSubmodules(ctx)
	d.checkManagers()
	d.checkAgents(configHooks)
	d.checkAutostash()
	d.checkIndex(ctx)
	d.checkStrandedPatches(ctx)
	d.checkLocks()
	return &d.Diagnosis, nil
}
