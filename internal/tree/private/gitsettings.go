package private

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A settingEdit is what hooks did with git config to the values of one key.
type settingEdit struct {
	key           string
	before, after []string // in the shared tree's terms
}

// layoutKeys start the keys that say how one repository lies on its disk. The shared one would break on another's.
var layoutKeys = []string{
	"extensions.", "core.repositoryformatversion", "core.bare", "core.worktree", "core.sparsecheckout", "index.sparse",
	"core.filemode", "core.symlinks", "core.ignorecase", "lfs.storage",
}

func (t *Tree) configFile() string { return filepath.Join(t.Repo().Dir, "config") }

func (e *Effects) collectSettings(ctx context.Context) error {
	t := e.tree
	config, err := os.ReadFile(t.configFile())
	if err != nil || bytes.Equal(config, e.before.config) {
		return err
	}
	before, err := t.parseConfig(ctx, e.before.config)
	if err != nil {
		return err
	}
	after, err := t.parseConfig(ctx, config)
	if err != nil {
		return err
	}
	for _, key := range lists.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(after)), maps.Keys(before))) {
		switch {
		case slices.Equal(before[key], after[key]):
		case slices.ContainsFunc(layoutKeys, func(start string) bool { return strings.HasPrefix(key, start) }):
			e.dropped = append(e.dropped, "change to the setting "+text.Name(key))
		default:
			e.settings = append(e.settings, settingEdit{key, before[key], after[key]})
		}
	}
	return nil
}

// parseConfig returns the values of each key in a configuration file.
func (t *Tree) parseConfig(ctx context.Context, config []byte) (map[string][]string, error) {
	fields, err := t.w.Repo.Git("config", "--file=-", "--no-includes", "--list", "-z").Input(config).Fields(ctx)
	values := map[string][]string{}
	for _, field := range fields {
		key, value, hasValue := strings.Cut(t.paths.rewriteBack(field), "\n")
		if !hasValue {
			value = "true"
		}
		values[key] = append(values[key], value)
	}
	return values, err
}

// readConfig returns a repository's config file and its values, without those of the files that it includes.
func (t *Tree) readConfig(ctx context.Context, repo *git.Repo) (gitFile, map[string][]string, error) {
	name, err := filepath.EvalSymlinks(filepath.Join(repo.CommonDir, "config"))
	if err != nil {
		return gitFile{}, nil, err
	}
	file, err := readGitFile(name)
	if err != nil {
		return gitFile{}, nil, err
	}
	values, err := t.parseConfig(ctx, []byte(file.content))
	return file, values, err
}

// makeSettings repeats the edits in the shared repository. As under git, a value that is set replaces one that somebody
// has set meanwhile. The file is then put aside first.
func (e *Effects) makeSettings(ctx context.Context) error {
	if len(e.settings) == 0 {
		return nil
	}
	w := e.tree.w
	file, now, err := e.tree.readConfig(ctx, w.Repo)
	if err != nil {
		return err
	}
	for _, edit := range e.settings {
		had := now[edit.key]
		wanted := edit.appliedTo(had)
		isLostUnseen := func(value string) bool {
			return !slices.Contains(edit.before, value) && !slices.Contains(wanted, value)
		}
		if slices.ContainsFunc(had, isLostUnseen) {
			aside, err := e.putAside("config", file)
			if err != nil {
				return err
			}
			w.Console.Note("the %s hook replaces a value of %s that it did not see; the settings as they were are in %s",
				e.event, text.Name(edit.key), text.Name(aside))
		}
		e.warnUnlessMade("change to the setting "+text.Name(edit.key), setValues(ctx, w.Repo, edit.key, had, wanted))
	}
	return nil
}

// appliedTo returns the values that a key has after the edit. A value that was added to others joins them.
func (e settingEdit) appliedTo(now []string) []string {
	switch {
	case isInclude(e.key): // a private tree has only what the includes hold, so the hook did not see them
		return slices.Concat(now, lists.Filter(e.after, func(file string) bool {
			return !slices.Contains(now, file) && !slices.Contains(e.before, file)
		}))
	case len(e.before) > 0 && startsWith(e.after, e.before):
		return slices.Concat(now, e.after[len(e.before):])
	}
	return e.after
}

func startsWith(values, start []string) bool {
	return len(start) <= len(values) && slices.Equal(start, values[:len(start)])
}

func setValues(ctx context.Context, repo *git.Repo, key string, had, wanted []string) error {
	config := func(verb string, value ...string) error {
		return repo.Git(append([]string{"config", "--local", verb, "--", key}, value...)...).Run(ctx)
	}
	kept := len(had)
	if !startsWith(wanted, had) {
		if len(wanted) == 0 {
			return config("--unset-all")
		}
		if err := config("--replace-all", wanted[0]); err != nil {
			return err
		}
		kept = 1
	}
	for _, value := range wanted[kept:] {
		if err := config("--add", value); err != nil {
			return err
		}
	}
	return nil
}
