package effects

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/spelling"
)

func (f *finder) rm(command shell.Command, parsed options.Parsed) {
	var files []string
	for _, operand := range parsed.Operands {
		file := command.Path(operand)
		if strings.HasSuffix(operand, "/") && shell.Known(file) { // then a symlink stands for its target
			file, _ = disk.Resolve(f.throughLinks(file))
		}
		needsRecursive := listed(" rm unlink shred ", command.Program())
		sparesDirectory := disk.IsDir(file) && !parsed.Has("recursive", "R") && needsRecursive
		if operand != "" && !parsed.Has("help", "version") && !sparesDirectory {
			files = append(files, file)
		}
	}
	for _, file := range files {
		f.remove(command, cmp.Or(command.Called, command.Program()), file, files...)
	}
}

const destinationOptions options.Spec = "target-directory,t= no-target-directory,T suffix,S= force,f interactive,i "

// copyOptions holds the options of each program that puts a file in another's place. They disagree on -n.
var copyOptions = map[string]options.Spec{
	"mv":      destinationOptions + "no-clobber,n update?",
	"cp":      destinationOptions + "no-clobber,n update?",
	"ln":      destinationOptions + "no-dereference,n ,h symbolic,s",
	"install": destinationOptions + "mode,m= directory,d",
}

// sparesExisting reports whether a copy, a move or a link leaves alone a file that is at its destination.
func sparesExisting(program string, parsed options.Parsed) bool {
	updatesNone := strings.HasPrefix(parsed.Value("update"), "none")
	switch program {
	case "ln":
		return !parsed.Has("force", "interactive")
	case "mv":
		return updatesNone || parsed.Last("no-clobber", "force", "interactive") == "no-clobber"
	}
	return updatesNone || parsed.Last("no-clobber", "interactive") == "no-clobber" // cp's -f does not cancel -n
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
	stat := os.Stat
	if program == "ln" && parsed.Has("no-dereference", "h") {
		stat = os.Lstat
	}
	info, err := stat(command.Path(destination))
	into := err == nil && info.IsDir() && !parsed.Has("no-target-directory")
	for _, source := range sources {
		from, to := command.Path(source), command.Path(destination)
		// Where case is ignored, "mv notes Notes" has one file on both sides, and overwrites nothing.
		respells := from == to && shell.Known(from) && filepath.Base(source) != filepath.Base(destination)
		if respells && program == "mv" && filepath.Base(destination) != "." {
			f.add(Move{from, to})
			continue
		}
		if into {
			to = disk.Stored(filepath.Join(to, filepath.Base(source)))
		}
		if program == "mv" {
			f.addOn(command, from, Move{from, to})
		}
		how := Overwriting
		if sparesExisting(program, parsed) {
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
				f.links[to] = spelling.Of(source).From(filepath.Dir(to))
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
		f.addOn(command, to, Write{File: to, By: cmp.Or(command.Called, program), How: how})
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

func (f *finder) dd(command shell.Command) {
	operands := map[string][]string{}
	for _, arg := range command.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		operands[name] = append(operands[name], value)
	}
	has := func(name, word string) bool {
		return slices.Contains(strings.Split(strings.Join(operands[name], ","), ","), word)
	}
	write := Write{By: "dd", How: Overwriting}
	if has("oflag", "append") && has("conv", "notrunc") { // without notrunc, dd empties the file first
		write.How = Appending
	}
	f.writes(command, operands["of"], write)
}
