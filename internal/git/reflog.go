package git

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// reflog returns where a ref has lately been and why, newest first.
func (r *Repo) reflog(ctx context.Context, ref string, limit int) (ids, reasons []string) {
	log, _ := r.Git("log", "--walk-reflogs", "-n", strconv.Itoa(limit), "--format=%H %gs", ref, "--").Line(ctx) // there may be none
	for entry := range strings.Lines(log) {
		id, reason, _ := strings.Cut(strings.TrimSuffix(entry, "\n"), " ")
		ids, reasons = append(ids, id), append(reasons, reason)
	}
	return ids, reasons
}

// PastTips returns the commits that a local branch has lately pointed at, but for one that it was reset to and straight back from.
func (r *Repo) PastTips(ctx context.Context, branch string) (tips []string) {
	ids, reasons := r.reflog(ctx, "refs/heads/"+branch, 200)
	for i, id := range ids {
		undone := i > 0 && i+1 < len(ids) && ids[i-1] == ids[i+1] && !movesIndex(reasons[i]) && !movesIndex(reasons[i-1])
		if !undone {
			tips = append(tips, id)
		}
	}
	return tips
}

// movesIndex knows the reasons of the commands that always take the index along. Any other, or none, may be a reset's or update-ref's.
var movesIndex = regexp.MustCompile(`^(commit|merge|pull|rebase|cherry-pick|revert|am|clone|checkout|cotenant)\b`).MatchString

// WasOnBranch reports whether a local branch once pointed at commit. If it no
// longer contains it, the branch was rewritten here and the remote has nothing new.
func (r *Repo) WasOnBranch(ctx context.Context, branch, commit string) bool {
	return slices.Contains(r.PastTips(ctx, branch), commit)
}

// MovedByPick reports whether a cherry-pick made HEAD's last move.
func (r *Repo) MovedByPick(ctx context.Context) bool {
	last, _ := r.Git("log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--").Line(ctx)
	return strings.HasPrefix(last, "cherry-pick") || strings.HasPrefix(last, "commit (cherry-pick)")
}

// HeadsAt returns where HEAD may have stood at a time, newest first. The reflog counts whole seconds, so there can be several.
func (r *Repo) HeadsAt(ctx context.Context, at time.Time) []string {
	moves, _ := r.Git("log", "--walk-reflogs", "-n", "5000", "--date=unix", "--format=%H %gd", "HEAD", "--").Line(ctx)
	var heads []string
	for move := range strings.Lines(moves) {
		var id string
		var second int64
		if _, err := fmt.Sscanf(move, "%s HEAD@{%d}", &id, &second); err == nil && second <= at.Unix() {
			heads = append(heads, id)
			if second < at.Unix() {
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
	// MadeOnTo says that From came of To by commits and amendments alone.
	MadeOnTo bool
}

// Departures lists those since HEAD last went to another branch's files, newest first. head is where it stands now.
func (r *Repo) Departures(ctx context.Context, head string) (found []Departure) {
	ids, reasons := r.reflog(ctx, "HEAD", 50)
	if len(ids) == 0 {
		if former, _ := r.Resolve(ctx, "ORIG_HEAD"); former != "" && former != head {
			return []Departure{{From: former, To: head}}
		}
		return nil
	}
	if ids[0] != head { // its branch was moved from elsewhere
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
