package provenance

import (
	"context"
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/tree/casualties"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Change is one path that a command changed.
type Change struct {
	Path       string     `json:"path"`
	Writers    []string   `json:"writers"`
	Confidence Confidence `json:"confidence"`
}

// Run runs cmd as the caller and records what it changed: certainly under
// paths, and likely elsewhere. The changes are returned even if cmd fails.
func Run(ctx context.Context, caller Caller, paths []string, cmd *exec.Cmd) ([]Change, error) {
	w, named, err := landing.OpenPaths(ctx, caller, paths)
	if err != nil {
		return nil, err
	}
	defer recorder.PruneLater(w)
	parts := partition(ctx, w, named)
	calls := map[*part]journal.Call{}
	for _, part := range parts {
		call := journal.Call{
			ID: rand.Text(), Writer: part.w.Writer, Kind: journal.Run, Note: filepath.Base(cmd.Args[0]),
			Named: part.paths, Anywhere: true, RunsVCS: true, Rewrites: packagers.Rewrites(cmd.Args),
			Requests: packagers.Requests(cmd.Args), Checksum: writer.Checksum(cmd.Args),
		}
		defer part.w.Journal.HoldRunLock(call)()
		var cover recorder.Cover
		if part.w.SharedRoot() == "" { // a private tree holds only copies
			cover.Roots = []string{"."}
		}
		call, err := recorder.BeginCovered(ctx, part.w, call, cover)
		defer recorder.CheckNets(context.WithoutCancel(ctx), part.w, call, true) // unless finish has
		if refusal := recorder.RefuseUncopied(part.w, err); refusal != nil {
			return nil, refusal
		} else if git.Failed(err) {
			return nil, err
		}
		w.Console.WarnIfUnjournalled(err)
		if err == nil {
			calls[part] = call
		}
	}
	cmd.Dir = w.Paths.Dir // before Environ, which sets PWD from it
	cmd.Env = append(cmd.Environ(), writer.Variable+"="+w.Writer)
	before, _ := w.Repo.Branch(ctx)
	repository := safety.RepositoryOf(w)
	runErr := proc.Wrap(ctx, cmd)
	if notice := repository.TellIfLost(); notice != "" { // the journal went with it
		w.Console.Warn("%s", notice)
		return []Change{}, runErr
	}
	branch, branchErr := w.Repo.Branch(ctx)
	if branchErr == nil && branch != before && slices.ContainsFunc(cmd.Args, mentionsSwitch) {
		w.SawBranch(branch)
	}
	changes := []Change{}
	for _, part := range parts {
		if call, begun := calls[part]; begun {
			changes = append(changes, part.finish(context.WithoutCancel(ctx), call)...)
		}
	}
	return changes, runErr
}

func (p *part) finish(ctx context.Context, call journal.Call) []Change {
	lost := casualties.InNet(ctx, p.w, call, recorder.CheckNets(ctx, p.w, call, true))
	events, err := recorder.Finish(ctx, p.w.Later(), call, true)
	p.w.Console.WarnIfUnjournalled(err)
	for _, row := range append(lost, casualties.Overwritten(ctx, p.w.Later(), call, events)...) {
		p.w.Console.Note("%s", row)
	}
	if p.w.Journal.Turn(p.w.Writer) != call.Turn && len(events) > 0 {
		gap := call.Note + " began in an earlier turn and was still writing"
		p.w.Console.WarnIfUnjournalled(p.w.Journal.AddTurnGap(p.w.Writer, call.Turn+1, gap))
		p.w.Console.WarnIfUnjournalled(p.w.Journal.AddTurnGap(p.w.Writer, call.Turn, call.Note+" outlived the turn"))
	}
	notice, err := overlaps.TellOfCall(ctx, p.w.Later(), events)
	p.w.Console.WarnIfUnjournalled(err)
	if notice != "" {
		p.w.Console.Note("%s", notice)
	}
	if len(events) > 0 {
		safety.AddToStandby(ctx, p.w)
	}
	changes := make([]Change, len(events))
	for i, event := range events {
		changes[i] = Change{p.outer(event.Path), event.Writers(), Certain}
		if event.Likely {
			changes[i].Confidence = Likely
		}
	}
	return changes
}

func mentionsSwitch(word string) bool {
	return strings.Contains(word, "switch") || strings.Contains(word, "checkout")
}
