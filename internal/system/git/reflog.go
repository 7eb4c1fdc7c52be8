package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/text"
)

// reflog returns where a ref has lately been and why, newest first.
func (r *Repo) reflog(ctx context.Context, ref string, limit int) (ids, reasons []string) {
	// A failure means that the ref has no log.
	log, _ := r.Git("log", "--walk-reflogs", "-n", strconv.Itoa(limit), "--format=%H %gs", ref, "--").Line(ctx)
	for entry := range strings.Lines(log) {
		id, reason, _ := strings.Cut(strings.TrimSuffix(entry, "\n"), " ")
		ids, reasons = append(ids, id), append(reasons, reason)
	}
	return ids, reasons
}

// PastTips returns the commits that a local branch has lately pointed at. A commit is left out if the branch was reset
// to it and then straight back.
func (r *Repo) PastTips(ctx context.Context, branch string) (tips []string) {
	ids, reasons := r.reflog(ctx, "refs/heads/"+branch, 200)
	for i, id := range ids {
		wentBack := i > 0 && i+1 < len(ids) && ids[i-1] == ids[i+1]
		undone := wentBack && !movesIndex(reasons[i]) && !movesIndex(reasons[i-1])
		if !undone {
			tips = append(tips, id)
		}
	}
	return tips
}

// movesIndex reports whether a reflog entry comes from a command that always updates the index too.
// Any other reason, or an empty one, may come from reset or update-ref.
func movesIndex(reason string) bool { return indexMovers().MatchString(reason) }

var indexMovers = text.Pattern(`^(commit|merge|pull|rebase|cherry-pick|revert|am|clone|checkout|cotenant)\b`)

// WasOnBranch reports whether a local branch once pointed at commit. If the branch no longer contains
// such a commit, the branch was rewritten here, and the remote has nothing new.
func (r *Repo) WasOnBranch(ctx context.Context, branch, commit string) bool {
	return slices.Contains(r.PastTips(ctx, branch), commit)
}

// MovedByPick reports whether a cherry-pick made HEAD's last move.
func (r *Repo) MovedByPick(ctx context.Context) bool {
	last, _ := r.Git("log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--").Line(ctx)
	return strings.HasPrefix(last, "cherry-pick") || strings.HasPrefix(last, "commit (cherry-pick)")
}

// LastArrival returns the last commit that HEAD went to, on its way from one commit to head, other than by a commit
// being made here. It is "" if there is none, and head if the reflog does not tell.
func (r *Repo) LastArrival(ctx context.Context, from, head string) string {
	ids, reasons := r.reflog(ctx, "HEAD", 50)
	for i, id := range ids {
		switch {
		case id == from && i > 0:
			return ""
		case !makesCommit().MatchString(reasons[i]):
			return id
		}
	}
	return head
}

var makesCommit = text.Pattern(`^commit( \((amend|initial)\))?:`)

// HeadMoves are the commits that HEAD has gone to, newest first.
type HeadMoves []headMove

type headMove struct {
	id     string
	second int64
}

// HeadMoves reads the moves of HEAD from the reflog.
func (r *Repo) HeadMoves(ctx context.Context) (moves HeadMoves) {
	log, _ := r.Git("log", "--walk-reflogs", "-n", "5000", "--date=unix", "--format=%H %gd", "HEAD", "--").Line(ctx)
	for line := range strings.Lines(log) {
		var move headMove
		if _, err := fmt.Sscanf(line, "%s HEAD@{%d}", &move.id, &move.second); err == nil {
			moves = append(moves, move)
		}
	}
	return moves
}

// At lists the commits that HEAD may have been at, at a time. There can be several, as the reflog counts in seconds.
func (m HeadMoves) At(at time.Time) (heads []string) {
	for _, move := range m {
		if move.second <= at.Unix() {
			if heads = append(heads, move.id); move.second < at.Unix() {
				break
			}
		}
	}
	return heads
}

// A Departure is a commit that HEAD has left in a way that may have left the index behind.
type Departure struct {
	From string
	To   string // where the last such move took HEAD
	// MadeOnTo is set if only commits and amendments led from To to From.
	MadeOnTo bool
}

// Departures lists HEAD's departures since another branch's files were last checked out, newest first.
// head is the present commit.
func (r *Repo) Departures(ctx context.Context, head string) (found []Departure) {
	ids, reasons := r.reflog(ctx, "HEAD", 50)
	if len(ids) == 0 {
		if former, _ := r.Resolve(ctx, "ORIG_HEAD"); former != "" && former != head {
			return []Departure{{From: former, To: head}}
		}
		return nil
	}
	if ids[0] != head { // the branch was moved without an entry in HEAD's log
		ids, reasons = slices.Insert(ids, 0, head), slices.Insert(reasons, 0, "")
	}
	to := ""
	for i := 0; i+1 < len(ids) && len(found) < 6; i++ {
		from := ids[i+1]
		if from != ids[i] && strings.HasPrefix(reasons[i], "checkout:") {
			break
		}
		if from == ids[i] || movesIndex(reasons[i]) {
			continue
		}
		if to == "" {
			to = ids[i]
		}
		origin := i + 1
		for origin+1 < len(ids) && ids[origin] != to && strings.HasPrefix(reasons[origin], "commit") {
			origin++
		}
		if from != to && !slices.ContainsFunc(found, func(other Departure) bool { return other.From == from }) {
			found = append(found, Departure{From: from, To: to, MadeOnTo: ids[origin] == to})
		}
	}
	return found
}
