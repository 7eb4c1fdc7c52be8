package private

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// config returns the private repository's configuration file. The shared one's settings are written out and not
// included, as git config --local and --unset do not look into an included file.
func (c *checkout) config(ctx context.Context, largeFiles string) string {
	var out strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	set := func(key, value string) {
		dot := strings.LastIndexByte(key, '.')
		section, subsection, nested := strings.Cut(key[:dot], ".")
		if nested {
			section += ` "` + quote.Replace(subsection) + `"`
		}
		fmt.Fprintf(&out, "[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], quote.Replace(value))
	}
	for _, file := range c.conditionalIncludes(ctx) {
		set("include.path", file)
	}
	own := c.ownSettings(largeFiles)
	for _, setting := range c.settings {
		if _, replaced := own.Last(setting.Key); isCopied(setting) && !replaced {
			set(setting.Key, setting.Value)
		}
	}
	for _, setting := range own {
		set(setting.Key, setting.Value)
	}
	return out.String()
}

// isCopied picks the shared repository's own settings. Those of the files that it includes are among them.
func isCopied(s git.Setting) bool {
	section, _, nested := strings.Cut(s.Key, ".")
	return (s.Scope == "local" || s.Scope == "worktree") && nested && s.Key != "core.worktree" &&
		!slices.Contains([]string{"include", "includeif", "extensions"}, section)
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
