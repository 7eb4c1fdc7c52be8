package private

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A placement is something that git does not track, and that a private tree takes from the shared one.
type placement struct {
	kind     kind
	survey   survey
	hookFile bool // a hook would pass in silence without it
}

// placements holds them by path.
type placements map[string]placement

// candidates lists what a checkout may take from the shared tree, whatever its commit.
func (c *checkout) candidates(shared *git.Status) placements {
	wanted := placements{}
	for _, entry := range ignoredIn(c.shared, shared) {
		if !replica.IsCompanion(c.shared.Abs(entry.Path)) {
			c.consider(entry.Path, wanted)
		}
	}
	if c.tree.exported {
		// Tools and settings, such as node_modules/.bin on PATH, are used where they are, and cannot get deployed.
		for file, found := range wanted {
			if found.kind != generated {
				c.tree.paths.unchanged = append(c.tree.paths.unchanged, path.Join(c.path, file))
			}
		}
		return placements{}
	}
	return wanted
}

// ignoredIn lists a repository's ignored paths. git lists the parts of a directory that ignores itself, as an
// environment or a cache may, and none of those says what it is. Such a directory is one entry here.
func ignoredIn(repo *git.Repo, status *git.Status) []git.Entry {
	ignored := lists.Filter(status.Entries, func(entry git.Entry) bool { return entry.Ignored })
	wholes := git.PathSet{}
	for _, entry := range ignored {
		if dir := path.Dir(entry.Path); dir != "." && path.Base(entry.Path) == ".gitignore" &&
			(holdsDependencies(repo, dir) || isCache(repo.Abs(dir)) || isBuildDir(repo.Abs(dir))) {
			wholes[dir] = true
		}
	}
	ignored = slices.DeleteFunc(ignored, func(entry git.Entry) bool { return wholes.Covers(entry.Path) })
	for dir := range wholes {
		ignored = append(ignored, git.Entry{Path: dir, Ignored: true, Directory: true})
	}
	return ignored
}

func (c *checkout) consider(file string, wanted placements) {
	kind, found := c.kindOf(c.shared, file)
	if kind != own {
		wanted[file] = placement{kind: kind, survey: found}
	} else {
		c.tree.unshared = append(c.tree.unshared, path.Join(c.path, file))
	}
	if kind != dependencies && kind != linked {
		c.considerShared(file, wanted)
	}
}

// considerShared finds what try.share names below a directory, which is linked even if the rest is left out.
func (c *checkout) considerShared(dir string, wanted placements) {
	settings := c.tree.w.Config.Try
	if !settings.Share.ReachInto(path.Join(c.path, dir)) {
		return
	}
	entries, _ := os.ReadDir(c.shared.Abs(dir))
	for _, entry := range entries {
		switch file := dir + "/" + entry.Name(); {
		case settings.Private.MatchEntry(path.Join(c.path, file), entry.IsDir()):
		case settings.Share.MatchEntry(path.Join(c.path, file), entry.IsDir()):
			wanted[file] = placement{kind: linked}
		default:
			c.considerShared(file, wanted)
		}
	}
}

// makeWay removes the last use's placements where a commit has files, and drops the candidates there.
func (c *checkout) makeWay(ctx context.Context, commit string, wanted placements) error {
	paths := lists.Distinct(slices.AppendSeq(slices.Clone(c.state.Placed), maps.Keys(wanted)))
	blobs, err := c.repo.BlobsAt(ctx, commit, paths)
	if err != nil {
		return err
	}
	tracked := git.PathSet{}
	for file := range blobs {
		for ; file != "."; file = path.Dir(file) {
			tracked[file] = true
			delete(wanted, file)
		}
	}
	return c.unplace(func(file string) bool { return tracked[file] })
}

// unplace removes some of the last use's placements.
func (c *checkout) unplace(goes func(file string) bool) error {
	for _, file := range lists.Filter(c.state.Placed, goes) {
		if c.isReachable(file) {
			if err := disk.RemoveAll(c.repo.Abs(file)); err != nil {
				return err
			}
		}
	}
	c.state.Placed = slices.DeleteFunc(c.state.Placed, goes)
	return nil
}

// narrow drops the candidates that may hold a neighbour's work, or that are too large. The commit is checked out.
func (c *checkout) narrow(wanted placements, othersBegan earliest) error {
	t := c.tree
	// Data goes before generated code, and the small before the large, so that a limit costs as little as it can.
	order := slices.SortedFunc(maps.Keys(wanted), func(a, b string) int {
		x, y := wanted[a], wanted[b]
		return cmp.Or(cmp.Compare(y.kind, x.kind), cmp.Compare(x.survey.size, y.survey.size), cmp.Compare(a, b))
	})
	for _, file := range order {
		found, whole := wanted[file], path.Join(c.path, file)
		fits := t.dataSize+found.survey.size <= t.dataLimit() && !slices.Contains(found.survey.oversized, whole)
		switch {
		case found.kind == generated:
			began, err := othersBegan(".")
			if err != nil {
				return err
			}
			fits = fits && found.survey.size <= mostGenerated && len(found.survey.oversized) == 0 &&
				found.survey.newest.Before(began)
		case !fits:
			t.tooLarge = append(t.tooLarge, whole)
		default:
			t.tooLarge = append(t.tooLarge, found.survey.oversized...)
		}
		if fits {
			t.dataSize += found.survey.size
		} else {
			t.unshared = append(t.unshared, whole)
			delete(wanted, file)
		}
	}
	// What lies in a directory that is taken comes along with it.
	maps.DeleteFunc(wanted, func(file string, _ placement) bool { return wanted.covers(path.Dir(file)) })
	return c.omitPythonBuilds(wanted, othersBegan)
}

func (p placements) covers(file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if _, found := p[file]; found {
			return true
		}
	}
	return false
}

const excludeFile = "info/exclude"

// ignorePlaced has git ignore what was placed, whatever the commit's own rules say.
func (c *checkout) ignorePlaced() error {
	exclude := filepath.Join(c.repo.Dir, excludeFile)
	rules, _ := os.ReadFile(exclude)
	if err := disk.Remove(exclude); err != nil { // it may be a link to the shared one
		return err
	}
	return writeFile(exclude, string(rules)+c.placedRules())
}

func (c *checkout) placedRules() string {
	var rules strings.Builder
	for _, file := range c.state.Placed {
		rules.WriteString("\n" + git.IgnoreRule(file))
	}
	return rules.String() + "\n"
}

// withoutPlacedRules takes what ignorePlaced added out of the exclude file, as it was before and after a hook's edit.
// In the shared tree those rules would hide a new hook file from git.
func (c *checkout) withoutPlacedRules(before, after string) (shared, edited string) {
	placed := c.placedRules()
	shared = strings.TrimSuffix(before, placed)
	if added, onlyAdds := strings.CutPrefix(after, before); onlyAdds {
		return shared, string(lines.Ended([]byte(shared))) + added
	}
	sharedRules, placedRules := strings.Split(strings.TrimSuffix(shared, "\n"), "\n"), strings.Split(placed, "\n")
	for line := range strings.Lines(after) {
		if rule := strings.TrimSuffix(line, "\n"); !slices.Contains(placedRules, rule) || slices.Contains(sharedRules, rule) {
			edited += line
		}
	}
	return shared, edited
}

// makeParents reports whether a path has a real directory to go in.
// It makes a missing one, unless that would be a neighbour's new package.
func (c *checkout) makeParents(file string, always bool) bool {
	dir := path.Dir(file)
	if dir == "." || c.isReachable(file) {
		return true
	}
	if !always && packagers.HoldsDependencies(path.Base(file)) {
		return false
	}
	return c.makeParents(dir, true) && os.Mkdir(c.repo.Abs(dir), 0o777) == nil
}
