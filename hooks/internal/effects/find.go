package effects

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/pattern"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// mostWalked bounds the entries that are looked at to tell what a command would reach.
const mostWalked = 200_000

// A candidate is one file that find looks at.
type candidate struct {
	name, file      string // as find prints it, and absolute
	entry           fs.DirEntry
	pruned, actedOn bool
}

type findTest func(*candidate) bool

// A findParser reads find's expression.
type findParser struct {
	words              []string
	minDepth, maxDepth int
	acts               bool // the expression has an action, so nothing is printed by default
	ran                bool // the expression has run a program, whose status may decide what follows
	unknown            bool
}

// foundBy returns the paths that a find command prints, deletes or runs a program on.
func foundBy(command shell.Command) (found []string) {
	args := command.Args[1:]
	for len(args) > 0 && listed(" -E -P -s -x -d ", args[0]) { // mostly BSD's
		args = args[1:]
	}
	split := slices.IndexFunc(append(slices.Clip(args), "("), func(arg string) bool {
		return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!"
	})
	p := &findParser{words: args[split:], maxDepth: mostWalked}
	test := p.or()
	if p.unknown || len(p.words) > 0 {
		return nil
	}
	roots, walked := args[:split], 0
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		top := command.Path(root)
		if strings.HasSuffix(root, "/") { // the slash makes find follow a symlink
			top += string(filepath.Separator)
		}
		// A directory that cannot be read here is closed to find too.
		_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			if walked++; walked > mostWalked {
				return fs.SkipAll
			}
			below, _ := disk.Within(top, file)
			c, depth := candidate{name: root, file: file, entry: entry}, 0
			if below != "." {
				c.name, depth = strings.TrimSuffix(root, "/")+"/"+below, strings.Count(below, "/")+1
			}
			if err != nil {
				return nil //nolint:nilerr // find goes on too
			}
			if depth >= p.minDepth {
				printedByDefault := test(&c) && !p.acts // the test also sets actedOn and pruned
				if printedByDefault || c.actedOn {
					found = append(found, c.name)
				}
			}
			goesNoDeeper := c.pruned || depth >= p.maxDepth
			if entry.IsDir() && goesNoDeeper {
				return fs.SkipDir
			}
			return nil
		})
	}
	return found
}

// deletedByFind returns the files that find -delete removes. A directory that still holds something stays.
func deletedByFind(command shell.Command) (files []string) {
	if !shell.Known(command.Dir + strings.Join(command.Args, "")) {
		return nil
	}
	for _, name := range foundBy(command) {
		if file := command.Path(name); !disk.IsDir(file) {
			files = append(files, file)
		}
	}
	return files
}

func (p *findParser) takes(words string) bool {
	taken := len(p.words) > 0 && listed(words, p.words[0])
	if taken {
		p.words = p.words[1:]
	}
	return taken
}

func (p *findParser) next() (word string) {
	if p.unknown = p.unknown || len(p.words) == 0; len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

func (p *findParser) or() findTest {
	left := p.and()
	if !p.takes(" -o -or ") {
		return left
	}
	right := p.or()
	return func(c *candidate) bool { return left(c) || right(c) }
}

func (p *findParser) and() findTest {
	var tests []findTest
	for !p.unknown && len(p.words) > 0 && !listed(" -o -or ) ", p.words[0]) {
		if !p.takes(" -a -and ") {
			tests = append(tests, p.one())
		}
	}
	return func(c *candidate) bool {
		return !slices.ContainsFunc(tests, func(test findTest) bool { return !test(c) })
	}
}

func (p *findParser) one() findTest {
	switch word := p.next(); word {
	case "!", "-not":
		inner := p.one()
		return func(c *candidate) bool { return !inner(c) }
	case "(":
		inner := p.or()
		p.unknown = p.unknown || !p.takes(" ) ")
		return inner
	case "-name", "-iname":
		matches := p.glob(word == "-iname")
		return func(c *candidate) bool { return matches(filepath.Base(c.name)) }
	case "-path", "-wholename", "-ipath":
		matches := p.glob(word == "-ipath")
		return func(c *candidate) bool { return matches(c.name) }
	case "-type":
		kinds, letters := p.next(), map[fs.FileMode]string{0: "f", fs.ModeDir: "d", fs.ModeSymlink: "l"}
		return func(c *candidate) bool { return strings.Contains(kinds, cmp.Or(letters[c.entry.Type()], "?")) }
	case "-empty":
		return isEmpty
	case "-mmin":
		return p.age(time.Minute)
	case "-mtime":
		return p.age(24 * time.Hour)
	case "-prune":
		return func(c *candidate) bool { c.pruned = true; return true }
	case "-print", "-print0", "-delete", "-exec", "-execdir":
		return p.action(word)
	case "-mindepth":
		p.minDepth, _ = strconv.Atoi(p.next())
	case "-maxdepth":
		p.maxDepth, _ = strconv.Atoi(p.next())
	case "-depth", "-xdev", "-mount", "-true":
	default:
		p.unknown = true
	}
	return func(*candidate) bool { return true }
}

func (p *findParser) action(word string) findTest {
	p.acts, p.unknown = true, p.unknown || p.ran
	if strings.HasPrefix(word, "-exec") {
		for p.ran = true; !p.unknown && !p.takes(" ; + "); {
			p.next()
		}
	}
	return func(c *candidate) bool { c.actedOn = true; return true }
}

func (p *findParser) glob(anyCase bool) func(string) bool {
	mode := pattern.EntireString
	if anyCase {
		mode |= pattern.NoGlobCase
	}
	expression, err := pattern.Regexp(p.next(), mode)
	compiled, compileErr := regexp.Compile(expression)
	if err != nil || compileErr != nil {
		p.unknown = true
		return nil
	}
	return compiled.MatchString
}

func (p *findParser) age(unit time.Duration) findTest {
	typed := p.next()
	count, err := strconv.Atoi(strings.TrimLeft(typed, "+-"))
	p.unknown = p.unknown || err != nil
	return func(c *candidate) bool {
		info, err := c.entry.Info()
		if err != nil {
			return false
		}
		order := cmp.Compare(int(time.Since(info.ModTime())/unit), count)
		return order == map[byte]int{'+': 1, '-': -1}[typed[0]]
	}
}

func isEmpty(c *candidate) bool {
	if c.entry.IsDir() {
		entries, err := os.ReadDir(c.file)
		return err == nil && len(entries) == 0
	}
	info, err := c.entry.Info()
	return err == nil && info.Size() == 0
}
