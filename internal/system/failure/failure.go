// Package failure defines the errors that decide cotenant's exit status.
package failure

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/refusal"
)

// A Code is an exit status.
type Code int

// The exit statuses. They are part of the fixed interface.
const (
	General  Code = 1
	Usage    Code = 2
	Refused  Code = 3
	Conflict Code = 4
	Busy     Code = 5
	Corrupt  Code = 6
)

// ErrReported is wrapped by a failure that another program has already explained.
var ErrReported = errors.New("another program failed")

// An Error says what happened and how to go on.
type Error struct {
	Code   Code
	Reason string
	// Outcome says what became of the request, as in "nothing was committed". It is set apart from Reason
	// where one rule serves several commands, or may be relaxed to a warning.
	Outcome string
	Files   []string // the files concerned, relative to the root of the working tree
	Detail  string   // a list or a diff, shown below the reason
	Fixes   []string // ways out, safest first
	cause   error
}

// New formats a reason as fmt.Errorf does.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Reason: cause.Error(), cause: cause}
}

// Fix adds a way out.
func (e *Error) Fix(format string, args ...any) *Error {
	e.Fixes = append(e.Fixes, fmt.Sprintf(format, args...))
	return e
}

// Show adds a list or a diff.
func (e *Error) Show(detail string) *Error {
	e.Detail += detail
	return e
}

// About names the files that the error concerns.
func (e *Error) About(paths ...string) *Error {
	e.Files = append(e.Files, paths...)
	return e
}

// WithOutcome says what became of the request.
func (e *Error) WithOutcome(outcome string) *Error {
	e.Outcome = outcome
	return e
}

// Offering makes the ways out start another program than the "cotenant" on PATH.
func (e *Error) Offering(program string) *Error {
	e.Fixes = slices.Clone(e.Fixes)
	commands := strings.NewReplacer(": cotenant ", ": "+program+" ", "&& cotenant ", "&& "+program+" ")
	for i, fix := range e.Fixes {
		e.Fixes[i] = strings.TrimPrefix(commands.Replace(": "+fix), ": ")
	}
	return e
}

// AskThePerson adds the advice that goes with a conflict that no command of an agent should settle.
func (e *Error) AskThePerson() *Error {
	return e.Fix("if you are an agent, ask the person before you pick a winner")
}

func (e *Error) Error() string {
	if e.Outcome == "" {
		return e.Reason
	}
	return e.Reason + "; " + e.Outcome
}

func (e *Error) Unwrap() error { return e.cause }

// ExitCode lets programs outside this module classify the error.
func (e *Error) ExitCode() int { return int(e.Code) }

// As lets programs outside this module read the error as a *refusal.Error.
func (e *Error) As(target any) bool {
	public, wanted := target.(**refusal.Error)
	if wanted {
		*public = &refusal.Error{Code: int(e.Code), Reason: e.Error(), Files: e.Files, Detail: e.Detail, Hints: e.Fixes}
	}
	return wanted
}

// From finds the Error in err, keeping any context wrapped around it. Other errors are General.
func From(err error) *Error {
	var known *Error
	if !errors.As(err, &known) {
		return &Error{Code: General, Reason: err.Error(), cause: err}
	}
	whole := *known
	if err.Error() != known.Error() {
		whole.Reason, whole.Outcome = err.Error(), ""
	}
	return &whole
}

// Is reports whether err has the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// Explain puts the reason, the detail and the ways out in one text.
func (e *Error) Explain() string {
	detail, _ := e.BriefDetail()
	return strings.TrimSuffix(e.Error()+"\n"+detail+strings.Join(e.Fixes, "\n"), "\n")
}
