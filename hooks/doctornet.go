package hooks

import (
	"context"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// checkNet names what the safety net cannot hold.
func (d *doctor) checkNet(ctx context.Context) {
	const check, mostNamed = "safety net", 10
	net := safety.Over(d.w, ".")
	status, err := d.w.Repo.Status(ctx, git.StatusOptions{IgnoredApart: true, Hidden: true})
	if err != nil { // checkIndex tells why
		return
	}
	gaps := net.Gaps(ctx, status)
	for _, gap := range gaps[:min(len(gaps), mostNamed)] {
		d.report(check, Warning,
			"back it up yourself; if it needs no copy, list it under backup.skip in "+config.FileName,
			"%s %s, so what a script destroys there is gone", d.w.Paths.Shown(gap.Path), gap.Why)
	}
	var linked []string
	for _, one := range net.Copies() {
		if one.Linked {
			linked = append(linked, d.w.Paths.Typed(one.Path))
		}
	}
	if len(linked) > 0 {
		d.report(check, Warning, "",
			"a hard link is the only copy of %s: it undoes a removal, but not a write in place",
			text.Some(lists.Distinct(linked), 5))
	}
	d.checkStandby(ctx)
	const little = 64 << 20
	if free, err := disk.FreeSpace(d.w.Repo.Dir); err == nil && free < little {
		d.report(check, Warning, "delete build output, or run: cotenant backup prune --all",
			"the disk has %d MiB left; agents' commands are denied while uncommitted work cannot be copied", free>>20)
	}
}

// checkStandby says whether the repository would outlive a script that removes its git directory.
func (d *doctor) checkStandby(ctx context.Context) {
	const check = "safety net"
	if len(safety.Touching(d.w, ".")) == 0 { // no call has run here
		return
	}
	repository := safety.RepositoryOf(d.w)
	if err := repository.KeepStandby(ctx, d.w, safety.Upkeep{}); err != nil {
		d.report(check, Warning, "name a directory outside the checkout that you can write in XDG_STATE_HOME",
			"the git directory has no standby (%v), so a script that removes it takes the backups along", err)
	} else if missing := repository.Standby().Missing(); len(missing) > 0 {
		d.report(check, Warning, "name a directory on the checkout's file system in XDG_STATE_HOME",
			"the git directory's standby lacks %s", text.Some(missing, 3))
	}
}

// checkMonitor says whether work is copied before git discards it in a terminal.
func (d *doctor) checkMonitor() {
	const check = "fsmonitor"
	const cost = "so git reset --hard or git clean in a terminal takes what was saved since an agent's last call"
	switch setup.MonitorOf(d.settings) {
	case setup.OurMonitor:
		d.report(check, Fine, "", "work is copied before git discards it")
	case setup.UsersMonitor:
		d.report(check, Warning, "if git is fast enough without it, unset core.fsmonitor and run: cotenant install",
			"core.fsmonitor has a value of your own, %s", cost)
	case setup.NoMonitor:
		if setup.Installed(d.w.Repo) {
			d.report(check, Warning, "cotenant install", "core.fsmonitor is not set, %s", cost)
		}
	}
}
