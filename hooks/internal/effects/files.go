package effects

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
)

func (f *finder) rm(command shell.Command, parsed options.Parsed) {
	for _, operand := range parsed.Operands {
		file := command.Path(operand)
		if strings.HasSuffix(operand, "/") && shell.Known(file) { // then a symlink stands for its target
			file, _ = disk.Resolve(f.throughLinks(file))
		}
		needsRecursive := listed(" rm unlink shred ", command.Program())
		sparesDirectory := disk.IsDir(file) && !parsed.Has("recursive", "R") && needsRecursive
		if operand != "" && !parsed.Has("help", "version") && !sparesDirectory {
			f.remove(command, command.Program(), file)
		}
	}
}

func (f *finder) copyOrMove(command shell.Command, program string, parsed options.Parsed) {
	sources, destination := parsed.Operands, parsed.Value("target-directory")
	if destination == "" && len(sources) > 1 {
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
	}
	onlyMakesDirectories := program == "install" && parsed.Has("directory")
	if destination == "" || onlyMakesDirectories {
		return
	}
	info, err := os.Stat(command.Path(destination))
	into := err == nil && info.IsDir() && !parsed.Has("no-target-directory")
	for _, source := range sources {
		from, to := command.Path(source), command.Path(destination)
		if into {
			to = filepath.Join(to, filepath.Base(source))
		}
		if program == "mv" {
			f.addOn(command, from, Move{from, to})
		}
		how := Overwriting
		unforcedLink := program == "ln" && !parsed.Has("force")
		if parsed.Has("no-clobber") || unforcedLink {
			how = Touching
		} else if slices.Contains(f.madeFrom[from], to) { // as in: jq . f >tmp && mv tmp f
			how = Editing
		}
		f.madeFrom[to] = append(slices.Clip(f.madeFrom[from]), from)
		f.copyOnto(command, program, from, to, how)
		isKnownLink := program == "ln" && shell.Known(source) && shell.Known(to)
		blocked := isKnownLink && how != Overwriting && disk.Exists(to)
		if isKnownLink && !blocked {
			if f.links[to] = from; parsed.Has("symbolic") {
				f.links[to] = disk.From(filepath.Dir(to), source)
			}
		}
	}
}

// copyOnto adds a Write for each file that a copy of a file or a directory lands on.
func (f *finder) copyOnto(command shell.Command, program, from, to string, how Writing) {
	if _, err := os.Readlink(to); err == nil && program != "cp" && how == Overwriting { // the link goes, not its target
		f.remove(command, program, to)
		return
	}
	if !disk.IsDir(from) || !disk.IsDir(to) {
		f.addOn(command, to, Write{File: to, By: program, How: how})
		return
	}
	entries, _ := os.ReadDir(from) // cp will complain itself
	if len(entries) > 200 {
		f.opaque(command)
		return
	}
	for _, entry := range entries {
		f.copyOnto(command, program, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), how)
	}
}
