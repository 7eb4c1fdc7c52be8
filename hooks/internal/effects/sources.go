package effects

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// TakesFrom lists the words of a script that may name a commit whose files git puts on disk without going there.
func (s Script) TakesFrom() (words []string) {
	const mostWords = 4
	for _, effect := range s.Effects {
		command, _ := effect.(Git)
		switch command.Verb {
		case "restore":
			words = append(words, command.Value("source"))
		case "checkout", "cherry-pick", "merge":
			end := slices.Index(append(slices.Clone(command.Args), "--"), "--")
			words = append(words, command.Args[:end]...)
		}
	}
	for i, word := range words {
		if _, last, isRange := strings.Cut(word, ".."); isRange {
			words[i] = last
		}
	}
	words = lists.Filter(words, func(word string) bool {
		return word != "" && word[0] != '-' && shell.Known(word) && !strings.ContainsAny(word, " \n")
	})
	return words[:min(len(words), mostWords)]
}
