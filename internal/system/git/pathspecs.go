package git

import (
	"slices"
	"strings"
)

// Pathspecs are the files of a git command as somebody typed them. They may be patterns and carry magic such as
// ":!vendor", so only git can match them: never compare them with paths.
type Pathspecs struct {
	Dir     string // where they were typed; "" is the root
	Words   []string
	Literal bool // git was given --literal-pathspecs
}

// maxPathspecBytes keeps a command line within the shortest limit, which is Windows' 32,767 characters.
const maxPathspecBytes = 24_000

// batches splits the pathspecs into lists that each fit a command line, and together select the same files.
func (p Pathspecs) batches() []Pathspecs {
	var including, excluding []string
	for _, word := range p.Words {
		if !p.Literal && excludes(word) {
			excluding = append(excluding, word)
		} else {
			including = append(including, word)
		}
	}
	var batches []Pathspecs
	for len(including) > 0 || len(batches) == 0 {
		count := 0
		for size := 0; count < len(including) && size < maxPathspecBytes; count++ {
			size += len(including[count]) + 1
		}
		batches = append(batches, Pathspecs{p.Dir, slices.Concat(including[:count], excluding), p.Literal})
		including = including[count:]
	}
	return batches
}

// excludes reports whether a pathspec takes files out of what the others select.
func excludes(pathspec string) bool {
	if rest, long := strings.CutPrefix(pathspec, ":("); long {
		magic, _, _ := strings.Cut(rest, ")")
		return slices.Contains(strings.Split(magic, ","), "exclude")
	}
	rest, short := strings.CutPrefix(pathspec, ":")
	return short && strings.IndexAny(strings.TrimLeft(rest, "/"), "!^") == 0
}

// call starts a git command that ends in the pathspecs.
func (p Pathspecs) call(r *Repo, args ...string) *Call {
	call := r.From(p.Dir).Git(slices.Concat(args, []string{"--"}, p.Words)...)
	call.globs = !p.Literal
	return call
}
