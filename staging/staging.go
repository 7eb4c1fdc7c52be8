// Package staging stages, commits, pulls and pushes in a working tree that other
// writers are using, and leaves their changes exactly as they are.
//
// The result types are those that the commands print with --json. An error that
// has an ExitCode() int method carries the command's exit status.
package staging

import (
	"github.com/cotenant/cotenant/provenance"
)

// A Caller says who is asking and from where. See [provenance.Caller].
type Caller = provenance.Caller
