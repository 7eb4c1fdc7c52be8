package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// choose says what becomes of an entry inside something that is copied.
func (t *Tree) choose(file string, isDir bool) replica.Choice {
	switch settings := &t.w.Config.Try; {
	case isScratch(file), settings.Private.MatchEntry(file, isDir):
		return replica.Leave
	case settings.Share.MatchEntry(file, isDir):
		return replica.Link
	case slices.Contains(t.tooLarge, file), t.omitted[file]:
		return replica.Omit
	}
	return replica.Copy
}

func (t *Tree) copies(file string, isDir bool) bool { return t.choose(file, isDir) == replica.Copy }

func (t *Tree) copier() *replica.Copier {
	return &replica.Copier{
		Choose: t.choose, Text: t.paths.rewriteFile, Target: t.paths.linkTarget,
		Patience: min(t.w.Console.Timeout, 30*time.Second),
		Waiting:  func(string) { t.w.Console.Note("waiting for ignored files that are being written, to copy them") },
	}
}

// place brings the copies and links in step with the shared tree.
func (c *checkout) place(ctx context.Context, wanted placements, othersBegan earliest) error {
	t := c.tree
	maps.DeleteFunc(wanted, func(file string, found placement) bool { return !c.makeParents(file, found.hookFile) })
	// A kill must not leave a copy behind that passes for the tree's own output.
	if before := len(c.state.Placed); c.markPlaced(slices.Collect(maps.Keys(wanted))) > before {
		if err := t.save(); err != nil {
			return err
		}
	}
	var roots []replica.Root
	for file, found := range wanted {
		if found.kind == linked {
			if err := c.share(file); err != nil {
				return err
			}
		} else if !c.isPrepared(file) {
			roots = append(roots, c.rootOf(file, found))
		}
	}
	manifest := c.loadManifest()
	manifest.Keep(func(whole string) bool { return wanted.covers(c.inner(whole)) })
	injected, err := c.findInjected(wanted)
	if err != nil {
		return err
	}
	choose, omitted := c.withoutOthersOutput(injected.leaving(t.choose), othersBegan)
	outcome, err := t.copy(ctx, manifest, roots, choose)
	if err != nil {
		return err
	}
	if err := c.placeUnedited(); err != nil {
		return err
	}
	c.noteEdited(outcome.Later)
	t.unshared = append(t.unshared, omitted()...)
	t.copiedSize += outcome.Size
	t.grown = t.grown || len(outcome.Renewed) > 0
	for _, left := range outcome.LeftOut {
		if wanted[c.inner(left.Path)].hookFile {
			return fmt.Errorf("copy the hook's file %s: %w", t.w.Paths.Shown(left.Path), left.Cause)
		}
		t.unreadable = append(t.unreadable, left)
	}
	for file, found := range wanted {
		whole := path.Join(c.path, file)
		if manifest.IsDatabase(whole) {
			c.markPlaced(companionsOf(file))
		}
		if found.kind != generated || !outcome.Renewed[whole] {
			continue
		}
		// It may have been made again since it was judged.
		if began, _ := othersBegan("."); !t.survey(whole, c.shared.Abs(file)).newest.Before(began) {
			t.unshared = append(t.unshared, whole)
			if err := c.unplace(func(other string) bool { return other == file }); err != nil {
				return err
			}
		}
	}
	if len(outcome.Renewed) > 0 { // the copy may have waited for an install
		if injected, err = c.findInjected(wanted); err != nil {
			return err
		}
	}
	if err := t.inject(ctx, manifest, injected, roots); err != nil {
		return err
	}
	return errors.Join(manifest.Save(c.manifestFile()), c.ignorePlaced())
}

// markPlaced adds to the list of what git does not track, and returns its length.
func (c *checkout) markPlaced(files []string) int {
	c.state.Placed = slices.Compact(slices.Sorted(slices.Values(append(c.state.Placed, files...))))
	return len(c.state.Placed)
}

// companionsOf lists the files that would belong to one if it were a database.
func companionsOf(file string) (files []string) {
	for _, suffix := range replica.Companions {
		files = append(files, file+suffix)
	}
	return files
}

// inner turns a path from the tree's root into one from the checkout's.
func (c *checkout) inner(whole string) string { return strings.TrimPrefix(whole, c.path+"/") }

func (c *checkout) manifestFile() string { return c.tree.slot.file("copies-" + record.Name(c.path)) }

func (c *checkout) loadManifest() *replica.Manifest {
	t := c.tree
	key := fmt.Sprintf("%q %q %q", t.paths.private, t.paths.roots, t.w.Config.Try.Private.Lines())
	return replica.Load(c.manifestFile(), key)
}

func (c *checkout) share(file string) error {
	err := link(c.shared.Abs(file), c.repo.Abs(file))
	if disk.LinksForbidden(err) {
		return failure.New(failure.General, "cannot link %s into a private tree, as try.share asks: %w",
			c.tree.w.Paths.Shown(path.Join(c.path, file)), err).WithOutcome("nothing was run").
			Fix("take it out of try.share in %s, and it is copied", config.FileName)
	}
	return err
}

func (c *checkout) rootOf(file string, found placement) replica.Root {
	root := replica.Root{
		Name: path.Join(c.path, file), From: c.shared.Abs(file), To: c.repo.Abs(file), Whole: found.kind != data,
		Finished: c.state.Censuses[file].Finished,
	}
	if found.kind == generated {
		root.Dated = generatedDate
	}
	// Through a link to outside the checkout, as .env often is, a command would change what the checkout reads.
	if !found.hookFile && isLink(root.From) {
		resolved, err := filepath.EvalSymlinks(root.From)
		_, inside := disk.Within(c.tree.w.Repo.Root, resolved)
		if _, around := disk.Within(resolved, string(c.tree.slot)); err == nil && !inside && !around {
			root.From = resolved
		}
	}
	return root
}

// copy runs the copier, and shows its progress if it takes long.
func (t *Tree) copy(
	ctx context.Context, manifest *replica.Manifest, roots []replica.Root, choose func(string, bool) replica.Choice,
) (replica.Outcome, error) {
	copier := t.copier()
	copier.Choose = choose
	stop := t.showProgress(copier.Copied.Load)
	outcome, err := copier.Sync(ctx, manifest, roots)
	stop()
	if changing := (*replica.ChangingError)(nil); errors.As(err, &changing) {
		return outcome, failure.New(failure.Busy, "cannot copy %s into a private tree, as it keeps changing",
			t.w.Paths.Shown(changing.Path)).WithOutcome("nothing was run").About(changing.Path).
			Fix("run the same command again when whatever writes it has finished").
			Fix("or have private trees do without it: add %q to try.private in %s", "/"+changing.Path, config.FileName)
	}
	return outcome, err
}

// showProgress says how much has been copied, on one line at a terminal, and elsewhere now and then.
func (t *Tree) showProgress(copied func() int64) (stop func()) {
	console, every := t.w.Console, 5*time.Second
	if console.IsTerminal() {
		every = 250 * time.Millisecond
	}
	ticker, ended, done := time.NewTicker(every), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for shown := false; ; {
			select {
			case <-ended:
				if shown {
					fmt.Fprintln(console.Messages)
				}
				return
			case <-ticker.C:
			}
			const progress = "copying ignored files into the private tree: %d MiB so far"
			if mib := copied() >> 20; mib > 0 && console.IsTerminal() {
				shown = true
				fmt.Fprintf(console.Messages, "\rcotenant: "+progress, mib)
			} else if mib > 0 {
				console.Note(progress, mib)
			}
		}
	}()
	return func() { ticker.Stop(); close(ended); <-done }
}

// noteLeftOut names the data that the tree lacks, as a command may well pass without it.
func (t *Tree) noteLeftOut() {
	if len(t.tooLarge) > 0 {
		t.w.Console.Note("the private tree lacks %s, as it takes at most %d MiB of ignored data; "+
			"in %s, try.share links to the real files and try.private does without them",
			text.Some(t.w.Paths.AllTyped(slices.Sorted(slices.Values(t.tooLarge))), 5), t.dataLimit()>>20,
			config.FileName)
	}
	if len(t.unreadable) > 0 {
		var files []string
		for _, left := range t.unreadable {
			files = append(files, left.Path)
		}
		t.w.Console.Note("the private tree lacks %s, which cannot be copied: %v",
			text.Some(t.w.Paths.AllTyped(slices.Sorted(slices.Values(files))), 5), t.unreadable[0].Cause)
	}
}
