// Package refusal lets a Go program read why cotenant stopped, and what it suggests.
package refusal

// An Error is what the command line prints when cotenant stops on purpose.
// Get one with errors.As from an error that the commands, hooks, provenance or staging package returned.
type Error struct {
	Code   int      // the exit status: 3 for a rule, 4 for a conflict, and so on
	Reason string   // what happened, and what state things are in
	Files  []string // the files that it concerns, if any, relative to the root of the working tree
	Detail string   // a list or a diff for people, or ""
	Hints  []string // ways out, safest first
}

func (e *Error) Error() string { return e.Reason }
