package hooks

import (
	"context"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/system/failure"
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

// Guard judges a shell command by what it would destroy now. It runs no part of it, and changes nothing.
func Guard(ctx context.Context, caller Caller, command string) (Decision, error) {
	asking, err := workspace.Identify(caller)
	if err != nil {
		return Decision{}, err
	}
	footprints, err := guard.NewSession(asking, nil).Judge(ctx, effects.Of(ctx, command, asking.Dir).Effects)
	if failure.Is(err, failure.Refused) {
		return Decision{Deny, failure.From(err).Explain()}, nil
	} else if err != nil {
		return Decision{}, err
	}
	return Decision{Allow, guard.Summary(footprints)}, nil
}
