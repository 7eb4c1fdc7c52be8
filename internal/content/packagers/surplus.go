package packagers

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// Versions has the contents of a manifest or a lock file. A missing one is nil.
type Versions struct {
	Path string
	// Wanted is the content to be served. OnDisk is the one that packages were installed for, and Committed is HEAD's.
	Wanted, OnDisk, Committed []byte
}

// A Difference is what uncommitted changes ask of an installation, beyond the wanted manifests and lock file.
type Difference struct {
	declared []string             // the names in the wanted manifests
	added    map[string][]string  // the directories of the manifests that gained each name
	changed  map[string][]choices // what the changes replace in each wanted manifest, by name
	locked   map[string]bool      // the names in the wanted lock file
	pinned   Pins                 // by the wanted lock file or the committed one
	settled  Pins                 // by both of those
	gained   Pins                 // by the lock file on disk alone
	lost     bool                 // something wanted is no longer asked for on disk
	byPath   map[string]bool      // the added names that were asked for by a directory
	// lockIsBroken says that the one on disk cannot be read, as during a merge, so it may have pinned anything.
	lockIsBroken bool
}

// choices are one manifest's requirements of one package. It may have several, for different systems.
type choices []Requirement

func (c choices) exclude(version string) bool {
	return !slices.ContainsFunc(c, func(one Requirement) bool { return one.Admits(version) })
}

// Compare takes the manifests and the lock files that one installation follows.
func Compare(files []Versions) *Difference {
	d := &Difference{
		added: map[string][]string{}, changed: map[string][]choices{}, locked: map[string]bool{},
		pinned: Pins{}, settled: Pins{}, gained: Pins{}, byPath: map[string]bool{},
	}
	for _, file := range files {
		if Of(file.Path) == nil {
			d.compareManifest(file)
		}
	}
	for _, file := range files { // a lock file is slow to read
		if Of(file.Path) != nil && (d.Adds() || !bytes.Equal(file.Wanted, file.OnDisk)) {
			d.compareLock(file)
		}
	}
	return d
}

func (d *Difference) compareManifest(file Versions) {
	wanted, onDisk := Declared(file.Path, file.Wanted), Declared(file.Path, file.OnDisk)
	committed := Declared(file.Path, file.Committed)
	for _, own := range wanted {
		d.declared = append(d.declared, own.Name)
		d.lost = d.lost || !slices.Contains(onDisk, own) && slices.Contains(committed, own)
	}
	for _, theirs := range onDisk {
		if slices.Contains(wanted, theirs) || slices.Contains(committed, theirs) {
			continue
		}
		if own := lists.Filter(wanted, func(own Requirement) bool { return own.Name == theirs.Name }); len(own) > 0 {
			d.changed[theirs.Name] = append(d.changed[theirs.Name], own)
		} else {
			d.added[theirs.Name] = append(d.added[theirs.Name], path.Dir(file.Path))
			d.byPath[theirs.Name] = d.byPath[theirs.Name] || theirs.namesDirectory()
		}
	}
}

func (d *Difference) compareLock(file Versions) {
	wanted := Pinned(file.Path, file.Wanted)
	onDisk, committed := wanted, wanted
	if !bytes.Equal(file.OnDisk, file.Wanted) {
		onDisk = Pinned(file.Path, file.OnDisk)
	}
	if !bytes.Equal(file.Committed, file.Wanted) {
		committed = Pinned(file.Path, file.Committed)
	}
	d.lockIsBroken = d.lockIsBroken || onDisk == nil && file.OnDisk != nil && wanted != nil
	for pin := range wanted {
		d.pinned[pin], d.settled[pin] = true, d.settled[pin] || committed[pin]
		d.lost = d.lost || committed[pin] && !onDisk[pin]
		d.locked[nameIn(pin)] = true
	}
	for pin := range onDisk {
		if committed[pin] {
			d.pinned[pin] = true
		} else if !wanted[pin] {
			d.gained[pin] = true
		}
	}
}

func nameIn(pin string) string { return pin[:max(0, strings.LastIndexByte(pin, '@'))] }

// Adds reports whether the changes ask for any package or version that is not wanted.
func (d *Difference) Adds() bool {
	return len(d.added)+len(d.changed)+len(d.gained) > 0 || d.lockIsBroken
}

// Removes reports whether the changes may have uninstalled a package or version that is wanted.
func (d *Difference) Removes() bool { return d.lost }

// Surplus picks the packages that are installed only for the changes. isolated says that each manifest has links
// to just what it asks for. Otherwise every member of a workspace is linked at the root, whoever asks for it.
func (d *Difference) Surplus(installed []Installed, isolated bool) []Installed {
	needs := d.needsOf(installed)
	var addedNames, bystanders []string
	for name := range d.added {
		addedNames = append(addedNames, name)
	}
	theirs := reach(needs, addedNames)
	wanted := reach(d.needsOf(slices.DeleteFunc(slices.Clone(installed), d.displaces)), d.declared)
	// A tool that no manifest names goes on working. The project's own package may already need what was added.
	for _, one := range installed {
		if !theirs[one.Name] && !one.IsLocal {
			bystanders = append(bystanders, one.Name)
		}
	}
	inUse := reach(needs, bystanders)
	return lists.Filter(installed, func(one Installed) bool {
		pin := one.pin()
		switch {
		case one.IsLink:
			onlyForChanges := isolated || d.byPath[one.Name] && !wanted[one.Name]
			return onlyForChanges && slices.ContainsFunc(d.added[one.Name], func(dir string) bool {
				return one.Dir == path.Join(dir, "node_modules", one.Name)
			})
		case d.settled[pin]:
			return false
		case theirs[one.Name] && !wanted[one.Name] && (d.added[one.Name] != nil || !inUse[one.Name]):
			return true // even if the wanted lock file has it, as that may be a later writer's
		case d.pinned[pin], one.IsLocal:
			return false
		}
		// A lock file that is new, or was out of date, also gains what the wanted manifests ask for.
		isAskedFor := wanted[one.Name] && (d.added[one.Name] == nil || len(d.locked) == 0)
		return d.displaces(one) || (d.gained[pin] || d.lockIsBroken) && !isAskedFor
	})
}

// displaces reports whether the changes installed a package in place of another version that is wanted.
func (d *Difference) displaces(one Installed) bool {
	switch {
	case one.IsLink, one.IsLocal, d.pinned[one.pin()]:
		return false
	case d.locked[one.Name]:
		return d.gained[one.pin()] || d.lockIsBroken || d.changed[one.Name] != nil
	}
	excludes := func(own choices) bool { return own.exclude(one.Version) }
	return !one.isNested() && slices.ContainsFunc(d.changed[one.Name], excludes)
}

// needsOf joins the needs of some packages. One of the project's own was installed from a changed manifest, so what
// that gained is left out.
func (d *Difference) needsOf(installed []Installed) map[string][]string {
	needs := map[string][]string{}
	for _, one := range installed {
		for name, some := range one.Needs {
			needs[name] = append(needs[name], lists.Filter(some, func(need string) bool {
				return !one.IsLocal || d.added[need] == nil
			})...)
		}
	}
	return needs
}

// reach returns some names with all that they need, directly or not.
func reach(needs map[string][]string, from []string) map[string]bool {
	reached := map[string]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !reached[name] {
			reached[name], pending = true, append(pending, needs[name]...)
		}
	}
	return reached
}
