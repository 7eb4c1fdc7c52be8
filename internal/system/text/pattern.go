package text

import (
	"regexp"
	"sync"
)

// Pattern returns a regular expression that is compiled at its first use, so that a start of the program does not pay for it.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
