package journal

import (
	"slices"
	"strings"
	"time"
)

// A Timing says where in a long command each named path is written. A save in between may land in the same file.
type Timing struct {
	Early []string `json:"early,omitempty"` // written before any program of unknown length
	Late  []string `json:"late,omitempty"`  // written after all of them
	// Middle holds the paths that are written between two such programs, at a time that cannot be told.
	Middle []string `json:"middle,omitempty"`
}

// moment is how long the quick parts of a command may take, with the agent's own delay.
const moment = 2 * time.Second

// Fits reports whether a call that ran until ended can have written a file at a given time.
// A path that is in no list of its Timing, such as a program's output, may be written at any time.
func (c Call) Fits(path string, written, ended time.Time) bool {
	t := c.Timing
	if t == nil || ended.Sub(c.Opened) <= moment {
		return true
	}
	covers := func(named string) bool { return named == "." || named == path || strings.HasPrefix(path, named+"/") }
	early, late := slices.ContainsFunc(t.Early, covers), slices.ContainsFunc(t.Late, covers)
	if !early && !late {
		return !slices.ContainsFunc(t.Middle, covers)
	}
	return early && written.Sub(c.Opened) <= moment || late && ended.Sub(written) <= moment
}
