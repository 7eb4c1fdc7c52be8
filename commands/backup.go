package commands

import (
	"strings"

	"github.com/cotenant/cotenant/internal/copies"
	"github.com/cotenant/cotenant/internal/text"
)

func (c *call) listBackups() error {
	target, err := copies.Locate(c.ctx, c.inner(), append(c.args, ".")[0])
	if err != nil {
		return err
	}
	backups := copies.List(target, len(c.args) == 0)
	return show(c, struct {
		Backups []copies.Backup `json:"backups"`
	}{backups}, nil, func() {
		typed := c.typed(target.Root())
		for _, one := range backups {
			c.say("%-10s %8s  %s  (%s)", one.ID, text.Ago(one.Time), typed(one.Path), strings.TrimSuffix(one.Reason+", "+one.Writer, ", "))
		}
		if len(backups) == 0 {
			c.say("no backups")
		}
	})
}

func (c *call) restore() error {
	target, err := copies.Locate(c.ctx, c.inner(), c.args[0])
	if err != nil {
		return err
	}
	restored, err := copies.Restore(c.ctx, target, append(c.args, "")[1], c.Bool("merge"))
	return show(c, restored, err, func() {
		c.say("restored %s from %s (%s, %s)", text.Name(c.args[0]), restored.ID, restored.Reason, text.Ago(restored.Time))
	})
}

func (c *call) prune() error {
	pruned, err := copies.Prune(c.ctx, c.inner(), copies.PruneOptions{All: c.Bool("all"), Routine: c.Bool("routine")})
	return show(c, pruned, err, func() {
		c.say("removed %s; snapshots now take %.1f MiB", text.Count(pruned.Removed, "backup"), float64(pruned.KeptBytes)/(1<<20))
		if pruned.Trees > 0 {
			c.say("removed %s", text.Count(pruned.Trees, "private tree"))
		}
	})
}
