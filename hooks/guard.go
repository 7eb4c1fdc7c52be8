package hooks

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Ruling says whether a command may run.
type Ruling string

// The rulings.
const (
	Allow Ruling = "allow"
	Deny  Ruling = "deny"
)

// A Decision is the guard's verdict on a shell command.
type Decision struct {
	Decision Ruling `json:"decision"`
	Reason   string `json:"reason"`
}

// Guard judges a command for sh by what it would destroy now. It runs no part of it, and changes nothing.
func Guard(ctx context.Context, caller Caller, command string) (Decision, error) {
	return GuardIn(ctx, caller, string(text.Sh), command)
}

// GuardIn is Guard for a command in a given shell: sh, powershell or cmd.
func GuardIn(ctx context.Context, caller Caller, shell, command string) (Decision, error) {
	shells := []text.Shell{text.Shell(shell)}
	if !slices.Contains([]text.Shell{text.Sh, text.PowerShell, text.Cmd}, shells[0]) {
		return Decision{}, failure.New(failure.Usage, "unknown shell %q; the shells are sh, powershell and cmd", shell)
	}
	asking, err := workspace.Identify(caller)
	if err != nil {
		return Decision{}, err
	}
	footprints, err := guard.NewSession(asking, nil).JudgeScript(ctx, effects.In(ctx, shells, command, asking.Dir))
	if failure.Is(err, failure.Refused) {
		return Decision{Deny, failure.From(err).Explain()}, nil
	} else if err != nil {
		return Decision{}, err
	}
	return Decision{Allow, guard.Summary(footprints)}, nil
}
