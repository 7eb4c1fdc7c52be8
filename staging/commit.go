package staging

import (
	"cmp"
	"context"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging/internal/candidate"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// CommitOptions says what to commit, and how.
type CommitOptions struct {
	Paths         []string
	Message       string // with Amend, "" keeps the old one
	Mine          bool   // only the caller's changes, down to its lines
	Take          bool   // even if the files hold another active writer's lines
	Amend         bool
	DryRun        bool
	NoVerify      bool   // skip the pre-commit and commit-msg hooks
	RewriteLedger string // the reason for which a ledger may lose or change lines
	Likely        bool   // with Mine: the caller's likely changes too

	// These mean what git commit's flags of the same names do.
	AllowEmpty, SignOff, ResetAuthor bool
	Author, Date                     string
	Fixup, Squash, Cleanup           string
	Trailers                         []string
	Sign, NoSign                     bool
	SigningKey                       string // with Sign; "" is the configured one
	Edit, NoEdit                     bool
	// Terminal is the editor's input. If it is set and the person gives no message, the editor opens.
	Terminal *os.File
}

// Committed describes a commit.
type Committed struct {
	Commit  string   `json:"commit"` // "" for a dry run, or when there was nothing to commit
	Branch  string   `json:"branch"`
	Writer  string   `json:"writer"`
	Subject string   `json:"subject"`
	Paths   []string `json:"paths"`
	Left    []string `json:"left"` // with Mine or a directory: paths that still hold uncommitted changes
}

// Commit commits exactly the named files, or the caller's own changes. It queues
// behind other commits, and leaves what others have staged staged.
func Commit(ctx context.Context, caller Caller, options CommitOptions) (*Committed, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	if options.lacksMessage() && w.Named() { // an agent may have a terminal too, and would hang in an editor
		return nil, errNoMessage()
	}
	branch, err := rules.CurrentBranch(ctx, w)
	if err == nil {
		w.Console.WarnIfUnjournalled(branches.Mend(ctx, w))
		err = rules.StopIfMoved(w, branch, "nothing was committed", options.DryRun)
	}
	if err != nil {
		return nil, err
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	if options.DryRun {
		query, end, err := w.ForQuery()
		if err != nil {
			return nil, err
		}
		defer end()
		w = query
	}
	request, err := options.request(ctx, w)
	if err != nil {
		return nil, err
	}
	making := committer{w: w, request: request, options: options}
	result, err := making.commit(ctx, branch)
	if err != nil {
		return nil, making.candidate.KeepTyped(err)
	}
	if result.Commit != "" {
		if err := candidate.After(ctx, making.candidate, result.Commit); err != nil {
			w.Console.Warn("%v", err)
		}
	}
	if len(result.Paths) > 0 {
		provenance.RemindOfRelated(ctx, caller, result.Paths)
	}
	return result, nil
}

// request reads git's settings while it resolves the named files.
func (o CommitOptions) request(ctx context.Context, w *workspace.Workspace) (candidate.Request, error) {
	request := candidate.Request{
		Request: share.Request{Mine: o.Mine, Likely: o.Likely, Take: o.Take}, Amend: o.Amend,
		AllowEmpty: o.AllowEmpty || o.rewords(), RewriteLedger: o.RewriteLedger,
	}
	var pathsErr error
	var reading errgroup.Group
	reading.Go(func() (err error) {
		request.Settings, err = w.Repo.Settings(ctx)
		return err
	})
	if o.Mine {
		request.Paths, pathsErr = w.Paths.Relatives(o.Paths)
	} else if len(o.Paths) > 0 {
		request.Named, pathsErr = share.Select(ctx, w, o.Paths, rules.CommitCommand(o.Amend))
	}
	settingsErr := reading.Wait()
	bareSquash := o.Squash != "" && o.Message == ""
	wantsText := o.lacksMessage() || o.replacesMessage() || bareSquash
	offersEditor := o.Terminal != nil && !w.Named() && wantsText
	edits, signs := o.Edit || offersEditor, o.Sign || request.Settings.Bool("commit.gpgsign")
	request.Wording = candidate.Wording{
		Message: o.Message, Fixup: o.Fixup, Squash: o.Squash, SignOff: o.SignOff, Trailers: o.Trailers,
		Cleanup: o.Cleanup, Edit: edits && !o.NoEdit, Terminal: o.Terminal,
		Author: o.Author, Date: o.Date, ResetAuthor: o.ResetAuthor,
		Sign: signs && !o.NoSign, SigningKey: o.SigningKey,
	}
	return request, cmp.Or(pathsErr, settingsErr)
}

func (o CommitOptions) lacksMessage() bool {
	return strings.TrimSpace(o.Message)+o.Fixup+o.Squash == "" && !o.Amend && !o.DryRun && !o.Edit && !o.NoEdit
}

func (o CommitOptions) rewords() bool { return strings.HasPrefix(o.Fixup, "reword:") }
func (o CommitOptions) replacesMessage() bool {
	return o.rewords() || strings.HasPrefix(o.Fixup, "amend:")
}

func errNoMessage() error {
	return failure.New(failure.Usage, "the commit message is empty; nothing was committed").
		Fix("give one with -m MESSAGE or -F FILE")
}

func (o CommitOptions) check() error {
	switch {
	case o.lacksMessage() && o.Terminal == nil:
		return errNoMessage()
	case o.Fixup != "" && o.Squash != "":
		return failure.New(failure.Usage, "--fixup and --squash cannot be used together")
	case o.replacesMessage() && o.Message != "":
		return failure.New(failure.Usage,
			"this kind of --fixup starts from that commit's message, so it takes no other; to change it, give --edit")
	case o.rewords() && len(o.Paths) > 0, o.rewords() && o.Mine:
		return failure.New(failure.Usage, "--fixup=reword: takes no changes; for those too, use --fixup=amend:")
	case o.ResetAuthor && !o.Amend, o.ResetAuthor && o.Author != "":
		return failure.New(failure.Usage, "--reset-author goes with --amend, and not with --author")
	case strings.ContainsRune(o.Message, 0):
		return failure.New(failure.Usage, "the commit message holds a NUL byte; if it is a file, save it as UTF-8")
	case len(o.Paths) == 0 && !o.Mine && !o.Amend && !o.AllowEmpty && !o.rewords():
		return failure.New(failure.Usage, "name the files to commit").
			Fix("or commit all of your own changes: cotenant commit -m MESSAGE --mine")
	case o.Likely && !o.Mine:
		return failure.New(failure.Usage,
			"--likely goes with --mine; a file that you name has its likely changes taken anyway")
	case o.Mine && o.Take:
		return failure.New(failure.Usage, "--mine leaves other writers' lines and --take takes them; choose one")
	}
	return nil
}
