package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Edit changes one key of a JSON or TOML file. typed is the edit's key as it was typed.
func (t *Target) Edit(ctx context.Context, typed string, edit document.Edit) (Result, error) {
	if _, err := os.Stat(t.File); disk.Absent(err) && edit.Operation == document.Unset {
		return Result{Path: t.ShownPath()}, nil // before locking, which would make its directories
	}
	fitted, remark := edit, ""
	var count document.Count
	edit.OnSum = func(was, now float64) { count = document.Count{Key: fitted.Key, From: was, To: now} }
	apply := func(old snapshot.File) ([]byte, error) {
		format, source := document.Guess(t.File, old.Content), old.Content
		switch {
		case format == document.Plain:
			return nil, failure.New(failure.General, "%s is neither JSON nor TOML, going by its name and content",
				text.Name(t.Name)).
				Fix("for other formats use: cotenant update %s -- COMMAND", t.argument())
		case !old.Exists() && edit.Operation == document.Unset:
			return nil, errLeaveMissing
		case !old.Exists():
			source = format.Empty()
		}
		var err error
		if fitted, remark, err = format.Interpret(source, typed, edit); err != nil {
			return nil, failure.New(failure.Usage, "%s: %w; nothing was changed", text.Name(t.Name), err)
		}
		content, err := format.Apply(source, fitted)
		var syntax *document.SyntaxError
		if errors.As(err, &syntax) {
			return nil, t.corrupt(format, err)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w; nothing was changed", text.Name(t.Name), err)
		}
		return content, nil
	}
	result, err := t.replace(ctx, replacement{kind: journal.Set, note: strings.Join(edit.Key, "."), edit: apply})
	if err != nil {
		return result, err
	}
	if remark != "" {
		t.Workspace.Console.Note("%s", remark)
	}
	if edit.Operation == document.Increment {
		err = t.Workspace.Journal.AddCount(t.Path, count)
	} else {
		err = t.Workspace.Journal.EndCounts(t.Path, fitted.Key)
	}
	t.Workspace.Console.WarnIfUnjournalled(err)
	return result, nil
}
