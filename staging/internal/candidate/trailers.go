package candidate

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/git"
)

// git interpret-trailers cannot add these, as it respells the trailers that are there and applies the trailer settings.

const signedOff = "Signed-off-by: "

func (c *Candidate) ownTrailers() (trailers []string) {
	if reason := strings.Join(strings.Fields(c.request.RewriteLedger), " "); reason != "" {
		trailers = append(trailers, "Cotenant-Ledger-Rewrite: "+reason)
	}
	if c.w.Named() {
		trailers = append(trailers, git.WriterTrailer+": "+c.w.Writer)
	}
	return trailers
}

// withoutOwnTrailers takes out those of the names that the commit is about to get.
func (c *Candidate) withoutOwnTrailers(message string) string {
	texts := lines.Split([]byte(message))
	for _, trailer := range c.ownTrailers() {
		name, _, _ := strings.Cut(trailer, " ")
		for at := len(texts) - 1; at > 0; at-- {
			if !strings.HasPrefix(texts[at], name+" ") {
				continue
			}
			if texts = slices.Delete(texts, at, at+1); texts[at-1] == "\n" && at == len(texts) {
				texts, at = texts[:at-1], at-1
			}
		}
	}
	return strings.Join(texts, "")
}

func (c *Candidate) withOwnTrailers(ctx context.Context, comment, message string) (string, error) {
	if len(c.ownTrailers()) == 0 {
		return message, nil
	}
	body, rest, present, err := c.cutAfterTrailers(ctx, comment, message)
	if len(present) == 0 {
		body += "\n"
	}
	return body + strings.Join(c.ownTrailers(), "\n") + "\n" + rest, err
}

func (c *Candidate) signOff(ctx context.Context, d *draft) error {
	committer, err := c.w.Repo.Committer(ctx)
	if err != nil {
		return err
	}
	body, rest, present, err := c.cutAfterTrailers(ctx, d.comment, c.withoutOwnTrailers(d.text))
	switch {
	case body == "": // room for a subject
		body = "\n\n"
	case len(present) == 0:
		body += "\n"
	case present[len(present)-1] == signedOff+committer:
		return err
	}
	d.text = body + signedOff + committer + "\n" + rest
	return err
}

// cutAfterTrailers cuts a message where another trailer would go, which is before any comments at its end.
// It also lists the message's trailers.
func (c *Candidate) cutAfterTrailers(
	ctx context.Context, comment, message string,
) (body, rest string, present []string, err error) {
	texts := lines.Split(lines.Ended([]byte(message)))
	end := len(texts)
	isFiller := func(line string) bool { return line == "\n" || strings.HasPrefix(line, comment) }
	for end > 1 && isFiller(texts[end-1]) {
		end--
	}
	body, rest = strings.Join(texts[:end], ""), strings.Join(texts[end:], "")
	// Which lines are trailers depends on git's version and settings. Most messages have nothing to ask about.
	separators := ":" + c.request.Settings.Get("trailer.separators")
	if last := strings.LastIndex(body, "\n\n"); last >= 0 && strings.ContainsAny(body[last:], separators) {
		present, err = c.w.Repo.Trailers(ctx, body)
	}
	return body, rest, present, err
}
