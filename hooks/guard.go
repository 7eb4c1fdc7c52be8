package hooks

import (
	"context"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// A Decision is the guard's verdict on a shell command.
type Decision struct {
	Decision string `json:"decision"` // "allow" or "deny"
	Reason   string `json:"reason"`
}

// Guard judges a shell command by what it would destroy now. It runs no part of it, and changes nothing.
func Guard(ctx context.Context, caller Caller, command string) (Decision, error) {
	identity, err := writer.Identify(caller.Writer)
	if err != nil {
		return Decision{}, err
	}
	dir, err := workspace.Directory(caller)
	if err != nil {
		return Decision{}, err
	}
	session := guard.NewSession(workspace.NewConsole(caller), identity, dir)
	outcome, err := session.Judge(ctx, command)
	if failure.Is(err, failure.Refused) {
		return Decision{"deny", failure.From(err).Explain()}, nil
	} else if err != nil {
		return Decision{}, err
	}
	return Decision{"allow", outcome.Summary()}, nil
}
