package commands

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

func (c *call) listBackups() error {
	listing, err := backup.List(c.ctx, c.caller, backup.ListOptions{Path: append(c.args, "")[0], All: c.Bool("all")})
	return show(c, listing, err, func() {
		typed := c.typed(listing.Root)
		for _, one := range listing.Backups {
			subject := one.Kind
			if one.Path != "" {
				subject = typed(one.Path)
			}
			reason := text.Name(strings.TrimSuffix(one.Reason+", "+one.Writer, ", "))
			c.printBackup(fmt.Sprintf("%-10s %8s  ", one.ID, text.Ago(one.Time)), subject, reason)
		}
		if len(listing.Backups) == 0 {
			c.say("no backups")
		}
	})
}

// printBackup moves a reason that does not fit to a line of its own. A path is never cut, since people copy it.
func (c *call) printBackup(start, subject, reason string) {
	width := cmp.Or(c.width(), usualWidth)
	if row := start + subject + "  (" + reason + ")"; text.Width(row) <= width {
		c.printf("%s\n", row)
		return
	}
	if text.Width(start+subject) > width {
		start = strings.TrimSpace(start) + "\n  "
	}
	c.printf("%s%s\n   %s\n", start, subject, c.wrap("("+reason+")", 3, 4))
}

func (c *call) restore() error {
	vanished := c.Bool("vanished")
	strayFlag := (c.Bool("dry-run") || c.Bool("rewritten")) && !vanished
	switch {
	case !vanished && (len(c.args) == 0 || len(c.args) > 2) || strayFlag:
		return failure.New(failure.Usage,
			"usage: cotenant backup restore PATH [ID], or cotenant backup restore --vanished [--dry-run] [PATH...]").
			Fix("see what there is: cotenant backup list")
	case vanished:
		return c.restoreVanished()
	}
	options := backup.RestoreOptions{ID: append(c.args, "")[1], Merge: c.Bool("merge")}
	restored, err := backup.Restore(c.ctx, c.caller, c.args[0], options)
	return show(c, restored, err, func() {
		c.say("restored %s from %s (%s, %s)",
			text.Name(c.args[0]), restored.ID, restored.Reason, text.Ago(restored.Time))
	})
}

// restoreVanished shows what came back even if some of the work did not.
func (c *call) restoreVanished() error {
	restore := backup.RestoreVanished
	if c.Bool("rewritten") {
		restore = backup.RestoreRewritten
	}
	result, err := restore(c.ctx, c.caller, c.Bool("dry-run"), c.args...)
	if result == nil {
		return err
	}
	if showErr := c.showUndone("restored ", result, nil); showErr != nil || err == nil {
		return showErr
	}
	if c.json && len(result.Gaps) > 0 { // the gaps say why
		return failure.New(failure.From(err).Code, "%w", failure.ErrReported)
	}
	return err
}

func (c *call) dismiss() error {
	paths, err := backup.Dismiss(c.ctx, c.caller, c.args...)
	result := struct {
		Paths []string `json:"paths"`
	}{append([]string{}, paths...)}
	return show(c, result, err, func() {
		if c.listPaths("dismissed ", paths); len(paths) == 0 {
			c.say("no work has vanished there")
		}
	})
}

func (c *call) prune() error {
	pruned, err := backup.Prune(c.ctx, c.caller, backup.PruneOptions{All: c.Bool("all"), Routine: c.Bool("routine")})
	return show(c, pruned, err, func() {
		c.say("removed %s; snapshots now take %.1f MiB",
			text.Count(pruned.Removed, "backup"), float64(pruned.KeptBytes)/(1<<20))
		if pruned.Trees > 0 {
			c.say("removed %s", text.Count(pruned.Trees, "private tree"))
		}
	})
}

func (c *call) purge() error {
	if len(c.args) == 0 && !c.Bool("prompts") && !c.Bool("all") {
		return failure.New(failure.Usage, "name the files whose copies are to go, or give --prompts or --all").
			Fix("see what is stored: cotenant backup list --all")
	}
	purged, err := backup.Purge(c.ctx, c.caller, backup.PurgeOptions{
		Paths: c.args, Prompts: c.Bool("prompts"), All: c.Bool("all"),
	})
	return show(c, purged, err, func() { c.say("removed %s", text.Count(purged.Removed, "stored item")) })
}
