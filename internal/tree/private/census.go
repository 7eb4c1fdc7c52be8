package private

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A package can be installed without a change to any manifest, as by pip install. If a neighbour's package manager was
// running when it was written, it is that writer's uncommitted work. Otherwise the caller is told of it.

// A census is what was found among one directory's packages. It is kept between uses, as it reads every package.
type census struct {
	Stamp    string                `json:"stamp"`             // changes with any install, and any manifest on disk
	Finished time.Time             `json:"finished,omitzero"` // when the last install ended
	Unnamed  []packagers.Installed `json:"unnamed,omitempty"`
}

// installMarks are the files in a node_modules that package managers write last.
var installMarks = []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}

// lastChanges returns when each match of some patterns in a directory of the shared tree last changed.
func (c *checkout) lastChanges(dir string, patterns ...string) (times []time.Time) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(c.shared.Abs(dir)), pattern) // the patterns are valid
		for _, match := range matches {
			times = append(times, disk.LastChange(c.shared.Abs(path.Join(dir, match))))
		}
	}
	return times
}

func (c *checkout) stampOf(roots, changed []string) string {
	var times []time.Time
	marks := slices.Concat(installMarks, []string{".", "@*", "lib/*/site-packages", "Lib/site-packages"})
	for _, root := range roots {
		times = append(times, c.lastChanges(root, marks...)...)
	}
	for _, file := range changed {
		times = append(times, disk.LastChange(c.shared.Abs(file)))
	}
	var stamp string
	for _, at := range times {
		stamp += fmt.Sprint(at.UnixNano(), " ")
	}
	return record.Name(stamp)
}

// censusOf looks at the packages in root, which is among all the roots of dependencies.
func (c *checkout) censusOf(root string, roots []string, all declarations) (found census, err error) {
	language, list := c.installationAt(root)
	if list == nil || has(c.shared.Abs(root), "conda-meta") { // conda has other names for its packages
		return found, nil
	}
	nested := lists.Filter(roots, func(other string) bool {
		_, isBelow := disk.Within(c.shared.Abs(path.Dir(root)), c.shared.Abs(other))
		return language == packagers.Node && other != root && isBelow && path.Base(other) == "node_modules"
	})
	if found.Stamp = c.stampOf(append(nested, root), all.changed); found.Stamp == c.state.Censuses[root].Stamp {
		return c.state.Censuses[root], nil
	}
	installed := list(os.DirFS(c.shared.Root), root)
	found.Finished = c.whenInstalled(root, language, installed)
	if !slices.ContainsFunc(installed, func(one packagers.Installed) bool { return one.IsTopLevel() }) {
		return found, nil
	}
	files, err := all.read()
	files = followedBy(path.Dir(root), language, files)
	isLocked := slices.ContainsFunc(files, func(file packagers.Versions) bool { return packagers.Of(file.Path) != nil })
	var below []packagers.Installed
	if !isLocked { // a lock file names what they need
		for _, other := range nested {
			below = append(below, list(os.DirFS(c.shared.Root), other)...)
		}
	}
	if len(files) > 0 {
		found.Unnamed = packagers.Unnamed(files, installed, below)
	}
	return found, err
}

// whenInstalled returns the time after which no installer wrote a package's file, or zero if nothing shows that.
func (c *checkout) whenInstalled(root string, language packagers.Language, installed []packagers.Installed) time.Time {
	times := c.lastChanges(root, installMarks...)
	// A Python package's record is written last. A Node package's manifest may be written first.
	last, after := "RECORD", time.Duration(0)
	if language == packagers.Node {
		last, after = "package.json", 5*time.Second
	}
	if len(times) == 0 {
		for _, one := range installed {
			if at := disk.LastChange(c.shared.Abs(one.Dir + "/" + last)); !one.IsLink && !at.IsZero() {
				times = append(times, at.Add(after))
			}
		}
	}
	return slices.MaxFunc(append(times, time.Time{}), time.Time.Compare)
}

// installerAt names the writer whose package manager was running at a time. It is "" unless there is exactly one.
func (c *checkout) installerAt(at time.Time) string {
	var writers []string
	for _, install := range c.installs {
		if !at.Before(install.Began) && !at.After(install.Ended) {
			writers = append(writers, install.Writer)
		}
	}
	if writers = lists.Distinct(writers); len(writers) != 1 {
		return ""
	}
	return writers[0]
}

// isRequested reports whether anybody but a neighbour has asked a package manager for a package. Its time does not show
// that if it was installed already, or has been installed again.
func (c *checkout) isRequested(name string) bool {
	request := packagers.RequestFor(name)
	return slices.ContainsFunc(c.installs, func(install journal.Install) bool {
		return slices.Contains(install.Requests, request) && !c.tree.isNeighbour(install.Writer)
	})
}

// omitUnnamed leaves out the libraries that a neighbour installed and no manifest names. A tool stays, as everybody's
// commands may use a test runner that one writer set up.
func (c *checkout) omitUnnamed(root string, roots []string, all declarations) error {
	t := c.tree
	found, err := c.censusOf(root, roots, all)
	if err != nil {
		return err
	}
	if c.state.Censuses == nil {
		c.state.Censuses = map[string]census{}
	}
	c.state.Censuses[root] = found
	installer := func(one packagers.Installed) string { return c.installerAt(disk.LastChange(c.shared.Abs(one.Dir))) }
	present := lists.Filter(found.Unnamed, func(one packagers.Installed) bool { return !t.omitted[path.Join(c.path, one.Dir)] })
	kept := lists.Filter(present, func(one packagers.Installed) bool {
		return one.IsTool || !t.isNeighbour(installer(one)) || c.isRequested(one.Name)
	})
	needed := packagers.NeededBy(kept, present)
	language, _ := c.installationAt(root)
	for _, one := range present {
		switch {
		case needed[one.Name]:
		case slices.ContainsFunc(kept, func(other packagers.Installed) bool { return other.Dir == one.Dir }):
			t.doubts = append(t.doubts, doubt{name: one.Name})
		default:
			t.withheld = append(t.withheld, withholding{installer(one), one.Name, c.commandToAdd(root, language)})
			if err := c.omitPackage(language, one.Dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// commandToAdd returns what installs packages at root and changes no manifest.
func (c *checkout) commandToAdd(root string, language packagers.Language) string {
	whole := path.Join(c.path, root)
	python := text.Quote(whole + "/bin/python")
	switch {
	case whole == "node_modules":
		return "npm install --no-save"
	case language == packagers.Node:
		return "npm install --no-save --prefix " + text.Quote(path.Dir(whole))
	case !has(c.shared.Abs(root), "bin/pip"): // uv makes environments without it
		return "uv pip install --python " + python
	}
	return python + " -m pip install"
}
