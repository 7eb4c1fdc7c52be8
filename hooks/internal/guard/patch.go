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
	}
	return nil
}

// JudgeDeletion judges a tool that deletes a file.
func (s *Session) JudgeDeletion(ctx context.Context, file string) error {
	return s.remove(ctx, shell.Command{Dir: s.dir}, "deleting it", file)
}
