package candidate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A Wording is what git commit's flags say of the message, the author and the signature.
type Wording struct {
	Message       string
	Fixup, Squash string // a commit; Fixup may have "amend:" or "reword:" before it
	SignOff       bool
	Trailers      []string
	Cleanup       string // "" leaves it to commit.cleanup
	Edit          bool
	Terminal      *os.File // the editor's input; may be nil

	Author, Date string
	ResetAuthor  bool
	Sign         bool
	SigningKey   string
}

// A draft is a message on its way through the hooks and the editor.
type draft struct {
	text     string
	source   []string // where it came from, as prepare-commit-msg is told
	template string
	cleanup  string // "strip", "whitespace", "scissors" or "verbatim"
	comment  string // what begins one
}

// preparedMessages are the files in which git leaves a message for the next commit, and their names as a source.
var preparedMessages = [][2]string{{"SQUASH_MSG", "squash"}, {"MERGE_MSG", "merge"}}

// newDraft makes the message that git commit would give its first hook.
func (c *Candidate) newDraft(ctx context.Context) (*draft, error) {
	wording, settings := c.request.Wording, c.request.Settings
	d := &draft{
		cleanup: cmp.Or(wording.Cleanup, settings.Get("commit.cleanup"), "default"), source: []string{"message"},
	}
	switch {
	case d.cleanup == "default" && wording.Edit:
		d.cleanup = "strip"
	case d.cleanup == "default", d.cleanup == "scissors" && !wording.Edit:
		d.cleanup = "whitespace"
	case !slices.Contains([]string{"strip", "whitespace", "scissors", "verbatim"}, d.cleanup):
		return nil, failure.New(failure.Usage,
			"--cleanup or commit.cleanup is %q, which git does not know; nothing was committed", d.cleanup)
	}
	err := c.begin(ctx, d)
	if d.text = string(lines.Ended([]byte(d.text))); d.cleanup != "verbatim" && d.template == "" {
		d.text = tidy(d.text)
	}
	if err == nil {
		d.comment, err = c.w.Repo.CommentMark(ctx, settings, d.text)
	}
	if err == nil && wording.SignOff {
		err = c.signOff(ctx, d)
	}
	if err == nil && len(wording.Trailers) > 0 {
		d.text, err = c.w.Repo.AddTrailers(ctx, d.text, wording.Trailers)
	}
	return d, err
}

// begin finds the message's first text.
func (c *Candidate) begin(ctx context.Context, d *draft) (err error) {
	wording := c.request.Wording
	switch d.text = strings.TrimPrefix(wording.Message, text.BOM); {
	case wording.Fixup+wording.Squash != "":
		var heading string
		heading, err = c.autosquashHeading(ctx)
		d.text = heading + d.text
	case strings.TrimSpace(d.text) != "":
	case c.amended != nil:
		d.text, d.source = c.amended.Message, []string{"commit", "HEAD"}
	default:
		err = c.beginPrepared(ctx, d)
	}
	return err
}

func (c *Candidate) beginPrepared(ctx context.Context, d *draft) error {
	d.source = nil
	for _, prepared := range preparedMessages {
		if content, err := os.ReadFile(filepath.Join(c.w.Repo.Dir, prepared[0])); err == nil {
			d.text, d.source = string(content), []string{prepared[1]}
			return nil
		}
	}
	file, err := c.w.Repo.Path(ctx, c.request.Settings, "commit.template")
	if file == "" {
		return err
	}
	template, err := os.ReadFile(file)
	if err != nil {
		return failure.New(failure.General, "cannot read commit.template: %w; nothing was committed", err)
	}
	d.text, d.template, d.source = string(template), string(template), []string{"template"}
	return nil
}

// autosquashHeading is the start of a message by which git rebase --autosquash finds the commit that it is for.
func (c *Candidate) autosquashHeading(ctx context.Context) (string, error) {
	wording := c.request.Wording
	name, format := wording.Fixup, "fixup! %s%n%n"
	if kind, rest, _ := strings.Cut(name, ":"); kind == "amend" || kind == "reword" {
		name, format = rest, "amend! %s%n%n%B"
	} else if wording.Squash != "" {
		name, format = wording.Squash, "squash! %s%n%n"
	}
	rest, fromHead := strings.CutPrefix(name, "HEAD")
	if fromHead && c.Share.Branch != nil && strings.Trim(rest, "~^0123456789") == "" {
		name = c.Parent + rest // to its writer, a branch is HEAD
	}
	id, err := c.w.Repo.Resolve(ctx, name)
	if err != nil {
		return "", err
	}
	if id == "" {
		return "", failure.New(failure.General, "there is no commit %q; nothing was committed", name)
	}
	heading, err := c.w.Repo.Show(ctx, c.request.Settings, id, format)
	if strings.HasPrefix(heading, "amend! amend!") { // its own heading is no part of the message
		return c.w.Repo.Show(ctx, c.request.Settings, id, "amend! %s%n%n%b")
	}
	return heading, err
}

const scissors = " ------------------------ >8 ------------------------\n"

// finish cleans a draft up as git does after the last hook, and ends it with our trailers.
func (c *Candidate) finish(ctx context.Context, d *draft) (string, error) {
	message := c.cleaned(d, c.withoutOwnTrailers(d.text))
	if d.template != "" && d.cleanup != "verbatim" {
		rest, startsAsTemplate := strings.CutPrefix(message, c.cleaned(d, d.template))
		if startsAsTemplate && saysNothing(rest) && !saysNothing(message) {
			return "", failure.New(failure.General,
				"the message is still that of commit.template; nothing was committed")
		}
	}
	if saysNothing(message) {
		return "", failure.New(failure.General, "the commit message is empty; nothing was committed").
			Fix("give one with -m MESSAGE or -F FILE")
	}
	return c.withOwnTrailers(ctx, d.comment, message)
}

func (c *Candidate) cleaned(d *draft, message string) string {
	if d.cleanup == "scissors" || c.request.Settings.Bool("commit.verbose") {
		message, _, _ = strings.Cut("\n"+message, "\n"+d.comment+scissors)
		message = string(lines.Ended([]byte(strings.TrimPrefix(message, "\n"))))
	}
	switch d.cleanup {
	case "verbatim":
		return message
	case "strip":
		isComment := func(line string) bool { return strings.HasPrefix(line, d.comment) }
		message = strings.Join(slices.DeleteFunc(lines.Split([]byte(message)), isComment), "")
	}
	return tidy(message)
}

func saysNothing(message string) bool {
	return !slices.ContainsFunc(lines.Split([]byte(message)), func(line string) bool {
		return !lines.IsBlank(line) && !strings.HasPrefix(line, signedOff)
	})
}

// tidy is git stripspace.
func tidy(message string) string {
	var kept []string
	for line := range strings.Lines(message) {
		followsText := len(kept) > 0 && kept[len(kept)-1] != ""
		if line = strings.TrimRight(line, " \t\r\n"); line != "" || followsText {
			kept = append(kept, line)
		}
	}
	if tidied := strings.TrimRight(strings.Join(kept, "\n"), "\n"); tidied != "" {
		return tidied + "\n"
	}
	return ""
}
