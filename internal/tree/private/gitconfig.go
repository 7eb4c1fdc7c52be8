package private

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// configFiles returns the private repository's configuration files, by name. The settings of the shared config file
// go in the private one, where git config --local and --unset look. Those that come from elsewhere are included, as
// git config refuses to set a key that its file has twice.
func (c *checkout) configFiles(ctx context.Context, largeFiles string) (map[string]string, error) {
	isDirect, err := c.directSettings(ctx)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	// The condition always holds. It leaves the key include.path to hooks.
	include := func(file string) { files["config"] += configEntry("includeif.gitdir:.git.path", file) }
	for _, file := range c.conditionalIncludes(ctx) {
		include(file)
	}
	own, file := c.ownSettings(largeFiles), "config"
	for i, setting := range c.settings {
		if _, replaced := own.Last(setting.Key); replaced || !isCopied(setting) {
			continue
		}
		if isDirect(setting) {
			file = "config"
		} else if file == "config" { // each run of them has a file, which keeps their order
			file = fmt.Sprint("cotenant/included-", i)
			include(file)
		}
		files[file] += configEntry(setting.Key, setting.Value)
	}
	for _, setting := range own {
		files["config"] += configEntry(setting.Key, setting.Value)
	}
	return files, nil
}

func configEntry(key, value string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	dot := strings.LastIndexByte(key, '.')
	section, subsection, nested := strings.Cut(key[:dot], ".")
	if nested {
		section += ` "` + quote.Replace(subsection) + `"`
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], quote.Replace(value))
}

// directSettings returns a test of whether a setting stands in the shared config file itself.
// It passes each line of that file once.
func (c *checkout) directSettings(ctx context.Context) (func(git.Setting) bool, error) {
	if !slices.ContainsFunc(c.settings, func(s git.Setting) bool {
		return s.Scope == "worktree" || s.Scope == "local" && isInclude(s.Key)
	}) {
		return func(git.Setting) bool { return true }, nil
	}
	_, left, err := c.tree.readConfig(ctx, c.shared)
	return func(s git.Setting) bool {
		at := slices.Index(left[s.Key], s.Value)
		if at >= 0 {
			left[s.Key] = slices.Delete(left[s.Key], at, at+1)
		}
		return at >= 0
	}, err
}

func isInclude(key string) bool {
	return strings.HasPrefix(key, "include.") || strings.HasPrefix(key, "includeif.")
}

// isCopied picks the shared repository's own settings. Those of the files that it includes are among them.
func isCopied(s git.Setting) bool {
	section, _, nested := strings.Cut(s.Key, ".")
	return (s.Scope == "local" || s.Scope == "worktree") && nested && s.Key != "core.worktree" &&
		section != "extensions" && !isInclude(s.Key)
}

// ownSettings returns those in which the private repository differs from the shared one.
func (c *checkout) ownSettings(largeFiles string) (own git.Settings) {
	set := func(key, value string) {
		if value != "" {
			own = append(own, git.Setting{Key: key, Value: value})
		}
	}
	set("core.repositoryformatversion", "1")
	for _, key := range []string{"extensions.objectformat", "extensions.partialclone"} {
		set(key, c.settings.Get(key))
	}
	set("lfs.storage", largeFiles)
	// None of these would pay off in a directory that is made afresh, and some would leave a process running.
	for _, key := range []string{
		"core.bare", "core.fsmonitor", "core.untrackedcache", "core.splitindex", "core.ignorestat", "index.sparse",
		"maintenance.auto",
	} {
		set(key, "false")
	}
	set("gc.auto", "0")
	if runtime.GOOS == "windows" { // a path that fits 260 characters in the checkout may not in the cache
		set("core.longpaths", "true")
	}
	if c.tree.exported {
		set("core.sparsecheckout", "false")
	}
	set("core.hookspath", c.hooksPath())
	return own
}

func goesByPlace(s git.Setting) bool { return strings.HasPrefix(s.Key, "includeif.gitdir") }

// conditionalIncludes lists the files that the user's settings include for the shared repository's place,
// such as a work identity.
func (c *checkout) conditionalIncludes(ctx context.Context) []string {
	if !slices.ContainsFunc(c.settings, goesByPlace) {
		return nil
	}
	origins := func(call *git.Call) (files []string) {
		fields, _ := call.Fields(ctx) // there may be no global settings
		for pair := range slices.Chunk(fields, 2) {
			file, isFile := strings.CutPrefix(pair[0], "file:")
			if isFile && filepath.IsAbs(file) && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
		return files
	}
	list := []string{"config", "--global", "--includes", "--list", "--show-origin", "-z"}
	here := origins(c.shared.Git(list...))
	anywhere := origins(git.Anywhere(string(c.tree.slot), list...).Env(git.RepositoryVariables...))
	return lists.Filter(here, func(file string) bool { return !slices.Contains(anywhere, file) })
}

// hooksPath returns what core.hooksPath must be there, or "" if the shared setting will do.
func (c *checkout) hooksPath() string {
	typed, dir := c.settings.Get("core.hookspath"), c.shared.HooksDir(c.settings)
	if typed == "" || filepath.IsLocal(typed) {
		return ""
	}
	return c.tree.paths.rewrite(dir)
}
