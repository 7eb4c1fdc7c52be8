package hooks

import (
	"context"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/writer"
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
	identity, err := writer.Identify(caller.Writer)
	if err != nil {
		return Decision{}, err
	}
	dir, err := console.Request(caller).Directory()
	if err != nil {
		return Decision{}, err
	}
	session := guard.NewSession(console.New(console.Request(caller)), identity, dir)
	outcome, err := session.Judge(ctx, command)
	if failure.Is(err, failure.Refused) {
		return Decision{Deny, failure.From(err).Explain()}, nil
	} else if err != nil {
		return Decision{}, err
	}
	return Decision{Allow, outcome.Summary()}, nil
}
