// Package config reads .cotenant.toml.
package config

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

// FileName is the configuration's name at the root of a working tree.
const FileName = ".cotenant.toml"

const maxSize = 1 << 20

// Config is the whole configuration, with defaults filled in.
type Config struct {
	Files struct {
		Ledgers    Patterns `toml:"ledgers"`
		Changelogs Patterns `toml:"changelogs"`
		Manifests  Patterns `toml:"manifests"`
		Generated  Patterns `toml:"generated"`
	} `toml:"files"`
	Staging struct {
		Sweep SweepRule `toml:"sweep"`
	} `toml:"staging"`
	Push struct {
		AllowForce BranchPatterns `toml:"allow_force"`
	} `toml:"push"`
	Try struct {
		Share   Patterns `toml:"share"`
		Private Patterns `toml:"private"`
		Setup   string   `toml:"setup"`
		MaxMiB  Positive `toml:"max_mib"`
	} `toml:"try"`
	Hooks struct {
		Tree HookTree `toml:"tree"`
	} `toml:"hooks"`
	Tools struct {
		ReadOnly Patterns `toml:"read_only"`
	} `toml:"tools"`
	Privacy struct {
		Prompts bool `toml:"prompts"`
	} `toml:"privacy"`
	History struct {
		Notes bool `toml:"notes"`
	} `toml:"history"`
	Live struct {
		Recent Duration `toml:"recent"`
		Idle   Duration `toml:"idle"`
	} `toml:"live"`
	Backup struct {
		Generations Generations `toml:"generations"`
		Spacing     Duration    `toml:"spacing"`
		MaxTurns    Positive    `toml:"max_turns"`
		MaxMiB      Positive    `toml:"max_mib"`
		Skip        Patterns    `toml:"skip"`
	} `toml:"backup"`

	broken  error
	guessed bool // the defaults stand in for a broken file, for want of last good settings
	// unknown, if set, says why nothing is known of the settings that apply to a file.
	unknown func(path string) error
}

var knownKeys = []string{
	"files", "files.ledgers", "files.changelogs", "files.manifests", "files.generated", "staging", "staging.sweep",
	"push", "push.allow_force", "try", "try.share", "try.private", "hooks", "hooks.tree", "privacy", "privacy.prompts",
	"history", "history.notes", "live", "live.recent", "live.idle", "backup", "backup.generations", "backup.spacing",
	"backup.max_turns", "backup.max_mib", "backup.skip", "try.setup", "try.max_mib", "tools", "tools.read_only",
}

// Default is the configuration of a repository without the file.
func Default() *Config {
	config := &Config{}
	config.Files.Generated = newPatterns([]string{
		"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock",
		"bun.lockb", "deno.lock", "Cargo.lock", "poetry.lock", "uv.lock", "Pipfile.lock", "pdm.lock", "Gemfile.lock",
		"composer.lock", "flake.lock", "mix.lock", "pubspec.lock", "Podfile.lock", "packages.lock.json",
		"gradle.lockfile",
	})
	config.Staging.Sweep, config.Hooks.Tree, config.Privacy.Prompts = Deny, AutoTree, true
	config.Live.Recent, config.Live.Idle = Duration{5 * time.Minute}, Duration{30 * time.Minute}
	config.Backup.Generations, config.Backup.Spacing = 3, Duration{5 * time.Minute}
	config.Backup.MaxTurns, config.Backup.MaxMiB = 100, 1024
	config.Try.MaxMiB = 10240
	return config
}

// Parse reads a configuration. Every error names its line.
func Parse(content []byte) (*Config, error) {
	content = bytes.TrimPrefix(content, []byte(text.BOM))
	if mayNestTooDeeply(content) {
		if err := checkSyntax(content); err != nil {
			return nil, err
		}
	}
	config := Default()
	meta, err := toml.Decode(string(content), config)
	if err != nil {
		if err := checkSyntax(content); err != nil {
			return nil, err
		}
	}
	// The decoder ignores case, so look at every key and not only at those it left over.
	for _, key := range meta.Keys() {
		if !slices.Contains(knownKeys, key.String()) {
			return nil, unknownKey(content, key)
		}
	}
	if err != nil {
		problem := regexp.MustCompile(`^toml: (line \d+) \(last key "(.*?)"\)`).ReplaceAllString(err.Error(), "$1: $2")
		return nil, failure.New(failure.General, "%s, %s", FileName, problem)
	}
	return config, nil
}

// mayNestTooDeeply reports whether content has enough brackets and dots to pass the limit on nesting.
// The decoder has no such limit, and a damaged file could exhaust its memory.
func mayNestTooDeeply(content []byte) bool {
	levels := 0
	for _, opener := range []string{"[", "{", "."} {
		levels += bytes.Count(content, []byte(opener))
	}
	return levels > document.MaxDepth
}

// checkSyntax words a syntax error as for any other TOML file.
func checkSyntax(content []byte) error {
	var syntax *document.SyntaxError
	if errors.As(document.TOML.Check(content), &syntax) {
		return failure.New(failure.General, "%s, line %d: %s", FileName, syntax.Line, syntax.Problem)
	}
	return nil
}

func unknownKey(content []byte, key toml.Key) error {
	problem := failure.New(failure.General, "%s, line %d: unknown key %q",
		FileName, document.TOMLLine(content, key), key.String())
	for _, known := range knownKeys {
		if strings.HasSuffix(known, "."+key[len(key)-1]) {
			return problem.Fix("did you mean %s?", known)
		}
	}
	closest := text.Closest(strings.ToLower(key.String()), knownKeys)
	isOwnTable := len(key) > 1 && closest == key[0]
	if closest != "" && !isOwnTable {
		return problem.Fix("did you mean %s?", closest)
	}
	return problem.Fix("the keys are %s", strings.Join(knownKeys, ", "))
}

// Communal reports whether a path commits whole, whoever wrote its lines.
func (c *Config) Communal(path string) bool {
	return c.Files.Ledgers.Match(path) || c.Files.Generated.Match(path)
}

// A Kind is a sort of file with rules of its own.
type Kind int

// The kinds of file.
const (
	Text Kind = iota
	Ledger
	Changelog
	Manifest
	Generated
)

// KindOf returns the first kind whose patterns select a path.
func (c *Config) KindOf(path string) Kind {
	switch {
	case c.Files.Ledgers.Match(path):
		return Ledger
	case c.Files.Changelogs.Match(path):
		return Changelog
	case c.Files.Manifests.Match(path):
		return Manifest
	case c.Files.Generated.Match(path):
		return Generated
	}
	return Text
}

// OnlyGrows reports whether a path is a ledger or a changelog.
// Neither may lose a line, so their additions always merge.
func (c *Config) OnlyGrows(path string) bool {
	return c.Files.Ledgers.Match(path) || c.Files.Changelogs.Match(path)
}
