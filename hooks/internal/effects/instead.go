package effects

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/text"
)

// AsCotenantCommit returns the cotenant command that stands in for a git commit, with the message if that is known.
// files holds the arguments that name the files, or "" for the caller's own changes.
func AsCotenantCommit(g options.Git, files string) string {
	words := []string{"cotenant", "commit"}
	if g.Has("amend") {
		words = append(words, "--amend")
	}
	messages := g.Values("message")
	for _, message := range messages {
		words = append(words, "-m", message)
	}
	unfitToRepeat := func(message string) bool { return !shell.Known(message) || len(message) > 2000 }
	switch file := g.Value("file"); {
	case slices.ContainsFunc(messages, unfitToRepeat):
		words = append(words[:len(words)-2*len(messages)], "-m", "MESSAGE")
	case file != "" && file != "-" && shell.Known(file):
		words = append(words, "-F", file)
	case len(messages) == 0 && !g.Has("amend"):
		words = append(words, "-m", "MESSAGE")
	}
	return text.Quote(words...) + " " + cmp.Or(files, "--mine")
}
