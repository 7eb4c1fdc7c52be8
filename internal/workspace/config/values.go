package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Patterns is a list of gitignore-style patterns.
type Patterns struct {
	matcher gitignore.Matcher
	lines   []string
	anyCase bool // matcher holds the lines' disk.Fold
	// elsewhere, if set, answers Match in place of any patterns.
	elsewhere func(file string) bool
}

func newPatterns(lines []string) Patterns {
	if len(lines) == 0 {
		return Patterns{}
	}
	patterns := make([]gitignore.Pattern, len(lines))
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, "./"); ok {
			lines[i] = "/" + rest
		}
		patterns[i] = gitignore.ParsePattern(lines[i], nil)
	}
	return Patterns{matcher: gitignore.NewMatcher(patterns), lines: lines}
}

// inAnyCase returns the patterns as they match on a volume that ignores case, like those of .gitignore there.
func (p Patterns) inAnyCase() Patterns {
	folded := make([]string, len(p.lines))
	for i, line := range p.lines {
		folded[i] = disk.Fold(line)
	}
	p.matcher, p.anyCase = newPatterns(folded).matcher, true
	return p
}

func (p Patterns) compared(path string) string {
	if p.anyCase {
		return disk.Fold(path)
	}
	return path
}

// Match reports whether the patterns select a file, given relative to the root.
func (p Patterns) Match(file string) bool { return p.MatchEntry(file, false) }

// MatchEntry is Match for a path that may be a directory.
func (p Patterns) MatchEntry(path string, isDir bool) bool {
	if p.elsewhere != nil {
		return p.elsewhere(path)
	}
	return p.matcher != nil && p.matcher.Match(strings.Split(p.compared(path), "/"), isDir)
}

// ReachInto reports whether a pattern names something below a directory by its whole path.
func (p Patterns) ReachInto(dir string) bool {
	return slices.ContainsFunc(p.lines, func(line string) bool {
		below, found := strings.CutPrefix(strings.TrimPrefix(p.compared(line), "/"), p.compared(dir)+"/")
		return found && below != ""
	})
}

// Lines returns the patterns as written.
func (p Patterns) Lines() []string { return p.lines }

// Pathspecs returns git pathspecs that select at least what the patterns do.
func (p Patterns) Pathspecs() []string {
	var pathspecs []string
	magic := ":(glob)"
	if p.anyCase {
		magic = ":(glob,icase)"
	}
	for _, line := range p.lines {
		glob := strings.TrimSuffix(line, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = magic + strings.TrimPrefix(glob, "/")
		if !strings.HasPrefix(line, "!") {
			pathspecs = append(pathspecs, glob, glob+"/**")
		}
	}
	return pathspecs
}

// Empty reports whether there are no patterns.
func (p Patterns) Empty() bool { return p.matcher == nil }

// UnmarshalTOML implements toml.Unmarshaler.
func (p *Patterns) UnmarshalTOML(value any) error {
	lines, err := patternList(value)
	for _, line := range lines { // these would silently match nothing
		if slices.Contains(strings.Split(line, "/"), "..") {
			return fmt.Errorf("%q must stay inside the working tree", line)
		}
		if _, escaped, _ := strings.Cut(line, `\`); escaped != "" && !strings.ContainsAny(escaped[:1], `*?[]\!# `) {
			return fmt.Errorf("%q must separate directories with forward slashes", line)
		}
	}
	*p = newPatterns(lines)
	return err
}

// BranchPatterns selects branches. A pattern that matches a folder of branches matches all below it.
type BranchPatterns []string

// Match reports whether the patterns select a ref, given in full.
func (b BranchPatterns) Match(ref string) bool {
	return slices.ContainsFunc(b, func(pattern string) bool {
		name := ref
		if !strings.HasPrefix(pattern, "refs/") {
			name = strings.TrimPrefix(ref, "refs/heads/")
		}
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if matched, _ := path.Match(pattern, name); matched {
				return true
			}
		}
		return false
	})
}

// UnmarshalTOML implements toml.Unmarshaler.
func (b *BranchPatterns) UnmarshalTOML(value any) (err error) {
	*b, err = patternList(value)
	return err
}

func patternList(value any) ([]string, error) {
	notList := errors.New(`must be a list of patterns in quotes, such as ["name", "folder/*"]`)
	items, ok := value.([]any)
	if !ok {
		return nil, notList
	}
	patterns := make([]string, len(items))
	for i, item := range items {
		if patterns[i], ok = item.(string); !ok {
			return nil, notList
		}
		if _, err := path.Match(patterns[i], ""); err != nil || strings.TrimSpace(patterns[i]) == "" {
			return nil, fmt.Errorf("%q is not a valid pattern", patterns[i])
		}
	}
	return patterns, nil
}

// A SweepRule says what happens to staging that names no files.
type SweepRule string

// The sweep rules.
const (
	Deny  SweepRule = "deny"
	Own   SweepRule = "own"
	Warn  SweepRule = "warn"
	Allow SweepRule = "allow"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *SweepRule) UnmarshalText(value []byte) error {
	*s = SweepRule(value)
	if *s != Deny && *s != Own && *s != Warn && *s != Allow {
		return fmt.Errorf(`must be "deny", "own", "warn" or "allow", not %q`, value)
	}
	return nil
}

// A HookTree says where the pre-commit and pre-push hooks run.
type HookTree string

// The places for hooks.
const (
	AutoTree    HookTree = "auto"
	PrivateTree HookTree = "private"
	SharedTree  HookTree = "shared"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *HookTree) UnmarshalText(value []byte) error {
	*t = HookTree(value)
	if *t != AutoTree && *t != PrivateTree && *t != SharedTree {
		return fmt.Errorf(`must be "auto", "private" or "shared", not %q`, value)
	}
	return nil
}

// A Duration is written like "5m".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(value []byte) (err error) {
	d.Duration, err = text.ParseDuration(string(value))
	return err
}

// Generations is the size of a backup ring.
type Generations int

// UnmarshalTOML implements toml.Unmarshaler.
func (g *Generations) UnmarshalTOML(value any) error {
	n, err := wholeNumber(value, 0, 100)
	*g = Generations(n)
	return err
}

// Positive is a limit.
type Positive int

// UnmarshalTOML implements toml.Unmarshaler.
func (p *Positive) UnmarshalTOML(value any) error {
	n, err := wholeNumber(value, 1, 1_000_000)
	*p = Positive(n)
	return err
}

func wholeNumber(value any, least, most int64) (int64, error) {
	n, ok := value.(int64)
	if !ok || n < least || n > most {
		return 0, fmt.Errorf("must be a whole number from %d to %d, without quotes", least, most)
	}
	return n, nil
}

// MayRefuse reports whether the rule refuses any sweep.
func (s SweepRule) MayRefuse() bool { return s == Deny || s == Own }
