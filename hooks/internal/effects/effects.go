// Package effects finds what a shell command or a patch would do.
// The package never runs the command, opens no journal and denies nothing.
package effects

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// An Effect is one of the types below. Their paths are absolute.
type Effect interface{ isEffect() }

// A Read shows a file to the agent.
type Read struct {
	File  string
	First bool // no earlier command could fail and so prevent the read
}

// A Write changes one file.
type Write struct {
	File  string
	By    string // for a sentence, as in "the > redirection"
	How   Writing
	Patch bool // it is part of a patch
	// Streams says that it is a program's output, which may come at any time while that runs.
	Streams bool
	// Result returns the content after the write, and whether that is known. Result may be nil.
	Result func(old string) (string, bool)
	// Derived says that Result only tells what a program will make of the file, and is no text that the caller typed.
	Derived bool
	Formats bool // it is a formatter's, which keeps Result's words and may change all between them
}

// A Writing is how much of a file a Write may replace.
type Writing int

// The ways of writing.
const (
	Touching Writing = iota
	Appending
	Editing
	Overwriting
)

// An Edit is a Write by an agent's own tool. Unless Whole is set, the tool itself checks what it overwrites.
type Edit struct {
	File   string
	Whole  bool // the tool supplies the whole content, rather than changing the present content
	Result func(old string) (string, bool)
}

// A Mention is a file among the arguments of a tool that nothing is known of. An Opaque goes with it.
type Mention struct {
	File  string
	Loose bool // it is to be treated as a file in no repository
}

// A Remove deletes a file or a directory.
type Remove struct {
	File, By string
	// Matched, if a pattern chose the file, lists all that its command removes.
	Matched []string
}

// A Listed names files through a list, as in "grep -rl old | xargs sed -i s/old/new/". An Opaque goes with it.
type Listed struct{ Files []string }

// A Pause takes time, and writes nothing.
type Pause struct{}

// A Move takes a file or a directory away from its place. A Write to the destination follows.
type Move struct{ From, To string }

// A Destroy removes or replaces files that are not named one by one, but listed, unpacked or mirrored.
// An Opaque goes with it.
type Destroy struct {
	Files []string // and directories, with all that is in them
	By    string
	// Lister is the git command that lists the files, or nil.
	// Once the earlier commands of the script have run, Lister may list other files than it does now.
	// After an earlier part it may list others than it does now.
	Lister *Git
}

// A SetAside takes unstaged changes off the disk while hooks run, as a hook manager does. An Opaque goes with it.
type SetAside struct {
	Dir, By    string
	OnlyStaged bool // only those in files that are staged too
}

// A Git is a git command that may change the working tree, the index or a branch.
type Git struct {
	options.Git
	Dir         string // where its pathspecs are read from
	Globbed     bool   // the shell expanded a pattern in its arguments
	OwnIndex    bool   // it works on another index than the shared one
	AfterOthers bool   // it is not the script's first command
}

// A Cotenant is a cotenant command.
type Cotenant struct {
	Dir, Verb string
	NoVerify  bool
	Purges    bool   // it deletes stored copies for good
	SettlesAs string // the writer in whose name it settles an overlap, if it gives one
	File      string // the one that append, set, update or write changes for the caller, or ""
}

// A PullRequest is a gh pr create or gh pr checkout. An Opaque follows it.
type PullRequest struct {
	Dir, Verb string
	Args      []string // all that follow "gh"
	Which     string   // the pull request to check out
	HasHead   bool     // the command names the branch for which to open a pull request
}

// A NewRepository is a git init or clone into Dir.
type NewRepository struct{ Dir string }

// An Opaque is a command whose writes cannot be told. Dir may not be shell.Known.
type Opaque struct {
	Dir      string
	Rewrites []string // names of files that the command is known to write, in whichever directory
	Requests []packagers.Request
	Brief    bool // it is a quick program whose files cannot be told
}

func (Read) isEffect()          {}
func (Write) isEffect()         {}
func (Edit) isEffect()          {}
func (Mention) isEffect()       {}
func (Remove) isEffect()        {}
func (Listed) isEffect()        {}
func (Pause) isEffect()         {}
func (Move) isEffect()          {}
func (Destroy) isEffect()       {}
func (SetAside) isEffect()      {}
func (Git) isEffect()           {}
func (Cotenant) isEffect()      {}
func (PullRequest) isEffect()   {}
func (NewRepository) isEffect() {}
func (Opaque) isEffect()        {}

// A Script is what a shell command would do.
type Script struct {
	Dirs       []string // where its parts run, as far as that can be told
	Effects    []Effect // in order
	Background bool     // part of the script goes on after the shell returns
	Program    string   // the last program that the script runs, or ""
	Unread     []string // the words of its commands whose writes cannot be told
	Otherwise  []Script // what it would do in other shells that may be the one to run it
}

// Of reads a command for sh that is run in dir.
func Of(ctx context.Context, script, dir string) Script { return read(ctx, text.Sh, script, dir) }

func read(ctx context.Context, language text.Shell, script, dir string) Script {
	f := newFinder(dir)
	commands := shell.Parse(language, script, dir)
	f.commands(ctx, commands)
	for _, command := range commands {
		if program := cmp.Or(command.Called, command.Program()); program != "" && shell.Known(program) {
			f.Program = program
		}
	}
	return f.Script
}

// A finder collects the effects of one script.
type finder struct {
	Script
	start     string
	aliases   int
	underway  bool                     // a command has been seen, whose failure may have stopped the rest
	madeFrom  map[string][]string      // for each file written so far, the files that were read to make it
	piped     []string                 // the files that the open pipeline has read
	outputs   map[string]shell.Command // the files that hold a command's output
	links     map[string]string        // the symlinks that the script has made, and their targets
	rehearsed time.Duration            // spent so far on running sed beforehand
}

func newFinder(dir string) *finder {
	return &finder{
		start: dir, madeFrom: map[string][]string{}, outputs: map[string]shell.Command{}, links: map[string]string{},
	}
}

// script follows a command that git runs, for which it uses sh on every system.
func (f *finder) script(ctx context.Context, script, dir string) {
	f.commands(ctx, shell.Parse(text.Sh, script, dir))
}

func (f *finder) commands(ctx context.Context, commands []shell.Command) {
	for _, command := range commands {
		f.Background = f.Background || command.Background
		f.runsIn(command.Dir)
		f.command(ctx, command)
		f.underway = f.underway || command.Program() != "cd"
	}
}

func (f *finder) add(effect Effect) { f.Effects = append(f.Effects, effect) }

func (f *finder) runsIn(dir string) {
	if shell.Known(dir) && !slices.Contains(f.Dirs, dir) {
		f.Dirs = append(f.Dirs, dir)
	}
}

func (f *finder) opaque(command shell.Command) {
	f.Unread = append(f.Unread, command.Args...)
	f.add(Opaque{Dir: command.Dir, Rewrites: packagers.Rewrites(command.Args), Requests: packagers.Requests(command.Args)})
}

// addOn adds an effect on a file, unless the file's path is unknown.
func (f *finder) addOn(command shell.Command, file string, effect Effect) {
	if shell.Known(file) {
		f.add(effect)
	} else {
		f.add(Opaque{Dir: command.Dir, Rewrites: packagers.Rewrites(command.Args), Brief: true})
	}
}

// writes adds the same Write for each of some words.
func (f *finder) writes(command shell.Command, words []string, write Write) {
	for _, word := range words {
		write.File = f.throughLinks(command.Path(word))
		f.addOn(command, write.File, write)
	}
}

func (f *finder) remove(command shell.Command, by, file string, matched ...string) {
	if shell.Known(file) {
		file = filepath.Join(f.throughLinks(filepath.Dir(file)), filepath.Base(file))
	}
	removal := Remove{File: file, By: by}
	if command.Globbed {
		if removal.Matched = matched; len(matched) == 0 {
			removal.Matched = []string{file}
		}
	}
	f.addOn(command, file, removal)
}

// throughLinks follows the symlinks in a path that are not on disk yet, as an earlier part of the script makes them.
func (f *finder) throughLinks(file string) string {
	for link, target := range f.links {
		if below, inside := disk.Within(link, file); inside {
			return filepath.Join(target, below)
		}
	}
	return file
}

// Destroys reports whether an effect can take uncommitted work off the disk.
func Destroys(effect Effect) bool {
	switch effect := effect.(type) {
	case Write:
		return effect.How == Overwriting && disk.Exists(effect.File)
	case Edit:
		return effect.Whole && disk.Exists(effect.File)
	case Remove:
		return disk.Exists(effect.File)
	case Move, Destroy, SetAside:
		return true
	case Git:
		return effect.MayDiscard()
	}
	return false
}
