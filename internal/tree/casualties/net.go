package casualties

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// InNet describes the ignored or large files, repositories, branches and stashes that went during a call.
func InNet(ctx context.Context, w *workspace.Workspace, call journal.Call, losses safety.Losses) []string {
	const row = "%s left the disk during that command. Unless that was meant, this brings it back: %s"
	var rows []string
	for _, loss := range losses.Files {
		if len(rows) > MostNamed || !isOthersLoss(ctx, w, call, loss) {
			continue
		}
		what := w.Paths.Shown(loss.Path)
		command := w.Paths.Offer("backup restore", loss.Path) + " " + text.Short(loss.Version.ID)
		if dir := removedDirectory(w, loss.Path); dir != "" {
			what, command = "The directory "+w.Paths.Shown(dir), w.Paths.Offer("backup restore", dir)
		} else if !loss.Removed {
			what = "The content of " + what
		}
		if told := fmt.Sprintf(row, what, command); !slices.Contains(rows, told) {
			rows = append(rows, told)
		}
	}
	mayBeMore := len(rows) > 0 && losses.Count > len(losses.Files)
	if len(rows) > MostNamed || mayBeMore {
		more := fmt.Sprintf("In all, %d files went. To see them: cotenant backup list", losses.Count)
		rows = append(rows[:min(len(rows), MostNamed)], more)
	}
	tips := lists.Filter(losses.Tips, func(tip safety.Tip) bool { return !wentByDamage(w, tip) })
	for _, tip := range tips[:min(len(tips), MostNamed)] {
		rows = append(rows, describeLostTip(w, tip))
	}
	return slices.DeleteFunc(rows, func(row string) bool { return row == "" })
}

// removedDirectory returns the outermost directory that went with a file, or "".
// A git directory stands for its repository.
func removedDirectory(w *workspace.Workspace, file string) (outermost string) {
	if root, _, isGits := strings.Cut(file, "/.git/"); isGits {
		outermost, file = root, root
	}
	for dir := path.Dir(file); dir != "." && !disk.IsDir(w.Repo.Abs(dir)); dir = path.Dir(dir) {
		outermost = dir
	}
	return outermost
}

// isOthersLoss leaves out what the writer knows of: its own files, its own edits, and what its commands
// rewrite all the time.
// It also leaves out the edits that neighbours made meanwhile.
func isOthersLoss(ctx context.Context, w *workspace.Workspace, call journal.Call, loss safety.Loss) bool {
	for _, from := range call.Moves {
		if (git.PathSet{from: true}).Covers(loss.Path) {
			return false
		}
	}
	for _, event := range w.Journal.Latest(loss.Path) {
		madeByCaller := w.Owns(event.Writer) && event.After == loss.Version
		editedSince := event.Position() > call.Position() && event.Before == loss.Version && !w.Owns(event.Writer)
		if madeByCaller || editedSince {
			return false
		}
	}
	if loss.Removed || loss.Overwritten {
		return true
	}
	if call.Names(loss.Path) {
		return false
	}
	if inner := w.WorkspaceOf(ctx, loss.Path); inner != w && len(inner.ActiveOthers()) > 0 {
		return false
	}
	return !slices.ContainsFunc(w.Journal.Copies(loss.Path), func(earlier journal.Copy) bool {
		lately := time.Since(earlier.Time) < 24*time.Hour
		return lately && earlier.Lost && earlier.Writer == w.Writer && earlier.Version != loss.Version
	})
}

// wentByDamage reports whether a nested repository's tip went because its file was written over.
// Restoring the repository brings that back.
func wentByDamage(w *workspace.Workspace, tip safety.Tip) bool {
	holder := path.Join(tip.Repository, ".git", tip.Ref)
	if len(w.Journal.Copies(holder)) == 0 { // it had no file of its own
		holder = path.Join(tip.Repository, ".git", "packed-refs")
	}
	return slices.ContainsFunc(w.Journal.Copies(holder), func(saved journal.Copy) bool {
		return vanished.IsStillDamaged(w, saved)
	})
}

// describeLostTip returns "" for the caller's own branch or stash.
func describeLostTip(w *workspace.Workspace, tip safety.Tip) string {
	if w.Owns(w.Journal.WriterOfStash(tip.ID)) || w.Owns(w.Journal.LandingOf(tip.ID).Writer) {
		return ""
	}
	program := "git"
	if tip.Repository != "." {
		program += " -C " + w.Paths.Arguments(tip.Repository)
	}
	const row = "%s was removed during that command, and nothing else holds its commits. " +
		"Unless that was meant, this brings it back: %s %s"
	id := text.Short(tip.ID)
	if name, isTag := strings.CutPrefix(tip.Ref, "refs/tags/"); isTag {
		return fmt.Sprintf(row, "The tag "+text.Name(name), program, text.Quote("tag", name, id))
	} else if tip.IsStash() {
		return fmt.Sprintf(row, "The stash "+id, program, text.Quote("stash", "store", id))
	}
	name := git.ShortName(tip.Ref)
	return fmt.Sprintf(row, "The branch "+text.Name(name), program, text.Quote("branch", name, id))
}
