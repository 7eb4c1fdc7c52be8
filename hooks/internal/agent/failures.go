package agent

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// explainFailure says, of a command that failed, which of the files in its output hold only others' uncommitted work.
// Else an agent would set about repairing a neighbour's half-typed file.
func (h *handler) explainFailure(ctx context.Context, w *workspace.Workspace, succeeded bool) string {
	tool := h.event.Tool
	if tool.Output == "" {
		return ""
	}
	if succeeded && !seemsToHaveFailed(tool) {
		return ""
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{})
	if err != nil {
		return ""
	}
	mentioned := mentionedFiles(tool.Output)
	inOutput := lists.Filter(status.Entries, func(entry git.Entry) bool {
		return slices.ContainsFunc(mentioned[path.Base(entry.Path)], func(name string) bool {
			return strings.HasSuffix("/"+name, "/"+entry.Path) || strings.HasSuffix("/"+entry.Path, "/"+name)
		})
	})
	files, _ := attribution.Inspect(ctx, w, inOutput) // a hint is not worth a failure
	var rows []string
	namesOthers := false
	updateTold(w, func(told *told) {
		for _, file := range files {
			credit := file.Credit()
			if !slices.Contains(credit.Writers, w.Writer) && !w.Config.Communal(file.Path) && len(rows) < 5 {
				rows = append(rows, fmt.Sprintf("%s, in that output, holds uncommitted work by %s, and none of yours.",
					w.Paths.Shown(file.Path), credit.All()))
			}
		}
		said := fmt.Sprint(w.Journal.Turn(w.Writer), rows)
		if namesOthers = len(rows) > 0; namesOthers && told.Failure == said {
			rows = nil
		} else if namesOthers {
			told.Failure, told.Try = said, true
		}
	})
	if !namesOthers {
		rows = neighboursUntold(ctx, w, status)
	}
	if len(rows) == 0 {
		return ""
	}
	return signed(append(rows, "To run a command on your own changes alone: cotenant try -- COMMAND"))
}

// neighboursUntold says, once in a session, that others have uncommitted work. A half-done rename breaks a build in
// files that are clean, so the output need not name any of theirs.
func neighboursUntold(ctx context.Context, w *workspace.Workspace, status *git.Status) (rows []string) {
	updateTold(w, func(told *told) {
		if told.Try {
			return
		}
		byWriter, _ := workByWriter(ctx, w, status.Entries) // a hint is not worth a failure
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(byWriter)), w.ActsFor)
		if others = slices.DeleteFunc(others, func(name string) bool { return name == "" }); len(others) > 0 {
			told.Try = true
			rows = []string{"That ran with the uncommitted work of " + text.Some(others, 3) + ", which may be the cause."}
		}
	})
	return rows
}

// seemsToHaveFailed looks at a command that the agent has not reported as failed.
func seemsToHaveFailed(tool agents.Tool) bool {
	if tool.Exit == agents.ExitUntold {
		return signOfFailure().MatchString(tool.Output)
	}
	return tool.Exit != agents.ExitZero
}

// signOfFailure stands in for an exit status that the agent does not tell.
// A compiler may print no more than "file:line:column: ".
var signOfFailure = text.Pattern(`(?i)error|fail|\w:\d+:\d+: `)

// mentionedFiles returns the words of an output that may be paths, by their last part.
func mentionedFiles(output string) map[string][]string {
	const longest = 256 << 10
	files := map[string][]string{}
	endsName := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`:,;()[]<>=", r) }
	words := slices.Collect(strings.FieldsFuncSeq(output[:min(len(output), longest)], endsName))
	for _, word := range lists.Distinct(words) {
		name := path.Clean(strings.TrimRight(filepath.ToSlash(word), "."))
		for strings.HasPrefix(name, "../") {
			name = name[len("../"):]
		}
		if strings.ContainsAny(word, "./") {
			files[path.Base(name)] = append(files[path.Base(name)], name)
		}
	}
	return files
}
