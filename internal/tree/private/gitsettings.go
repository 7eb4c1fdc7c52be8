package private

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// makeSetting repeats an edit in the shared repository. As under git, a value that is set replaces one that somebody
// has set meanwhile, and one that is added to others joins it.
func (e *Effects) makeSetting(ctx context.Context, edit settingEdit) error {
	config := func(verb string, value ...string) error {
		return e.tree.w.Repo.Git(append([]string{"config", "--local", verb, "--", edit.key}, value...)...).Run(ctx)
	}
	if len(edit.after) == 0 {
		return config("--unset-all")
	}
	kept := len(edit.before)
	if onlyAdds := kept > 0 && kept < len(edit.after) && slices.Equal(edit.before, edit.after[:kept]); !onlyAdds {
		if err := config("--replace-all", edit.after[0]); err != nil {
			return err
		}
		kept = 1
	}
	for _, value := range edit.after[kept:] {
		if err := config("--add", value); err != nil {
			return err
		}
	}
	return nil
}
