package candidate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// Message tidies a text as git commit -m does, and adds our trailers. With no text, an amend keeps its message.
func (c *Candidate) Message(given string) string {
	if c.amended != nil && strings.TrimSpace(given) == "" {
		given, c.encoding = c.amended.Message, c.amended.Encoding
	}
	return c.withTrailers(tidy(strings.TrimPrefix(given, text.BOM)))
}

func tidy(message string) string {
	var kept []string
	for line := range strings.Lines(message) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" || len(kept) > 0 && kept[len(kept)-1] != "" {
			kept = append(kept, line)
		}
	}
	if tidied := strings.TrimRight(strings.Join(kept, "\n"), "\n"); tidied != "" {
		return tidied + "\n"
	}
	return ""
}

func (c *Candidate) withTrailers(message string) string {
	if reason := strings.Join(strings.Fields(c.request.RewriteLedger), " "); reason != "" {
		message = setTrailer(message, "Cotenant-Ledger-Rewrite", reason)
	}
	if c.w.Named() {
		message = setTrailer(message, git.WriterTrailer, c.w.Writer)
	}
	return message
}

// setTrailer ends a tidy message with a trailer, in place of any of that name.
// It joins the last paragraph if that holds trailers, as git only reads them there.
func setTrailer(message, name, value string) string {
	subject, body, _ := strings.Cut(message, "\n")
	kept := slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool { return strings.HasPrefix(line, name+": ") })
	message = tidy(subject + "\n" + strings.Join(kept, "\n"))
	if start := strings.LastIndex(message, "\n\n"); start < 0 || !isTrailerBlock(message[start+2:]) {
		message += "\n"
	}
	return message + name + ": " + value + "\n"
}

// isTrailerBlock follows git: only trailers, or a quarter of the lines if git wrote one of them.
func isTrailerBlock(paragraph string) bool {
	trailers, others, byGit := 0, 0, false
	for line := range strings.Lines(paragraph) {
		name, _, found := strings.Cut(line, ":")
		switch {
		case strings.HasPrefix(line, "Signed-off-by: ") || strings.HasPrefix(line, "(cherry picked from commit "):
			trailers, byGit = trailers+1, true
		case found && name != "" && !strings.ContainsFunc(name, outsideTrailerName):
			trailers++
		case trailers == 0 || line[0] != ' ' && line[0] != '\t': // else it continues a trailer
			others++
		}
	}
	return others == 0 || byGit && trailers*3 >= others
}

func outsideTrailerName(r rune) bool {
	return r != '-' && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r))
}
