package guard

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
)

// A patchFile is one file's section of a Codex patch.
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
		switch {
		case isHeader && (action == "Add File" || action == "Delete File" || action == "Update File"):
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

// apply returns what the section makes of a file. It gives up where Codex would match loosely.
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

// JudgePatch judges a Codex patch applied in dir.
func (s *Session) JudgePatch(ctx context.Context, dir, patch string) error {
	command := shell.Command{Dir: dir}
	for _, file := range parsePatch(patch) {
		target, how := command.Path(file.path), appending
		if slices.ContainsFunc(file.body, func(line string) bool { return strings.HasPrefix(line, "-") }) {
			how = editing
		}
		var err error
		switch {
		case file.action == "Delete File":
			err = s.remove(ctx, command, "this patch", target)
		case file.action == "Add File":
			err = s.write(ctx, command, "this patch", target, overwriting)
		case file.movedTo != "":
			err = s.copyOrMove(ctx, command, "mv", options.Parsed{Operands: []string{file.path, file.movedTo}})
		default:
			err = s.write(ctx, command, "this patch", target, how)
		}
		if err != nil {
			return err
		}
		if file.action != "Delete File" && file.movedTo == "" {
			s.foresee(ctx, target, file.apply)
		}
	}
	return nil
}

// JudgeDeletion judges a tool that deletes a file.
func (s *Session) JudgeDeletion(ctx context.Context, file string) error {
	return s.remove(ctx, shell.Command{Dir: s.dir}, "deleting it", file)
}
