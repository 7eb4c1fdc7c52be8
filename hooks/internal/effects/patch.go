package effects

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
)

// A patchFile is one file's section of a patch in the format of apply_patch.
type patchFile struct {
	action, path, movedTo string
	body                  []string
}

func parsePatch(patch string) []patchFile {
	var files []patchFile
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		header, isHeader := strings.CutPrefix(line, "*** ")
		action, name, _ := strings.Cut(header, ": ")
		last := len(files) - 1
		namesFile := action == "Add File" || action == "Delete File" || action == "Update File"
		switch {
		case isHeader && namesFile:
			files = append(files, patchFile{action: action, path: strings.TrimSpace(name)})
		case last < 0:
		case isHeader && action == "Move to":
			files[last].movedTo = strings.TrimSpace(name)
		case !isHeader:
			files[last].body = append(files[last].body, line)
		}
	}
	return files
}

// apply returns what the section makes of a file. It gives up where apply_patch would match loosely.
func (f patchFile) apply(old string) (string, bool) {
	if f.action == "Add File" {
		old = ""
	}
	done, rest := "", "\n"+old // each line is found by the newline before it
	var from, to string
	finishHunk := func() bool {
		at := len(rest) - 1 // an addition with no context goes at the end
		if from != "" {
			at = strings.Index(rest, "\n"+from)
		}
		if at >= 0 && from+to != "" {
			passed := rest[:at+1] + to
			done, rest = done+passed[:len(passed)-1], rest[at+len(from):]
		}
		from, to = "", ""
		return at >= 0
	}
	for _, line := range f.body {
		sign, text := line[:min(1, len(line))], line[min(1, len(line)):]+"\n"
		switch sign {
		case "@":
			if !finishHunk() {
				return "", false
			}
			if at := strings.Index(rest, "\n"+strings.TrimPrefix(text, "@ ")); at > 0 {
				done, rest = done+rest[:at], rest[at:]
			}
		case "+":
			to += text
		case "-":
			from += text
		default:
			from, to = from+text, to+text
		}
	}
	matched := finishHunk()
	return (done + rest)[1:], matched && strings.HasSuffix(rest, "\n")
}

// OfPatch returns the effects of a patch in the format of apply_patch, applied in dir.
func OfPatch(patch, dir string) []Effect {
	f := newFinder(dir)
	f.patch(dir, patch)
	return f.Effects
}

func (f *finder) patch(dir, patch string) {
	command := shell.Command{Dir: dir}
	for _, file := range parsePatch(patch) {
		write := Write{By: "this patch", How: Appending, Patch: true, Result: file.apply}
		switch {
		case file.action == "Delete File":
			f.remove(command, write.By, command.Path(file.path))
			continue
		case file.action == "Add File":
			write.How = Overwriting
		case file.movedTo != "":
			f.copyOrMove(command, "mv", options.Parsed{Operands: []string{file.path, file.movedTo}})
			continue
		case slices.ContainsFunc(file.body, func(line string) bool { return strings.HasPrefix(line, "-") }):
			write.How = Editing
		}
		f.writes(command, []string{file.path}, write)
	}
}
