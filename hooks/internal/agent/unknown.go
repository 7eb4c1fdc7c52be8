package agent

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A tool that no adapter knows always gets the safety net. The guesses in this file, from the names of the tool and
// of its arguments, only decide how surely a change is credited to it.

// isDeclaredReadOnly reports whether the settings vouch for a tool that no adapter knows.
func (h *handler) isDeclaredReadOnly() bool {
	tool := h.event.Tool
	isIllegibleCall := h.agent.Settings.Tools[tool.Name] != agents.Unknown
	return tool.Kind == agents.Unknown && !isIllegibleCall && h.home.Config.Tools.ReadOnly.Match(tool.Name)
}

// unknownScript returns the effects of a call that may write anywhere, and names the files among its arguments.
func (h *handler) unknownScript(ctx context.Context) effects.Script {
	// A server stays where the session started, wherever the agent has gone since.
	dirs := lists.Distinct([]string{h.dir, h.startDir()})
	files, folders := pathsAmong(h.event.Tool.Arguments, h.basesOfPaths(dirs))
	onlyLooks := seemsToRead(h.event.Tool.Name)
	folders = slices.DeleteFunc(folders, func(dir string) bool { return onlyLooks && h.isUninvolved(ctx, dir, dirs) })
	script := effects.Script{Dirs: lists.Distinct(slices.Concat(dirs, folders))}
	for _, dir := range script.Dirs {
		script.Effects = append(script.Effects, effects.Opaque{Dir: dir})
	}
	for _, file := range files {
		// If a file changes while a tool reads it, that is more likely the person's save.
		// Outside a repository, though, only a named file is copied.
		loose := h.isUninvolved(ctx, filepath.Dir(file), dirs)
		if onlyLooks && !loose && isInRepository(ctx, file) {
			script.Effects = append(script.Effects, effects.Opaque{Dir: filepath.Dir(file)})
		} else {
			script.Effects = append(script.Effects, effects.Mention{File: file, Loose: loose})
		}
	}
	return script
}

// isUninvolved reports whether a directory lies in a repository that is to get no records for a mere mention:
// cotenant was neither used nor asked for there, and the agent does not stand in it or above it.
func (h *handler) isUninvolved(ctx context.Context, dir string, standing []string) bool {
	dir, err := disk.Resolve(dir)
	if _, isAtHome := disk.Within(h.home.Repo.Root, dir); err != nil || isAtHome && !h.home.Repo.Outside {
		return false
	}
	repo, err := git.Find(ctx, dir)
	if err != nil || disk.Exists(workspace.StateDirOf(repo.Dir)) || disk.Exists(workspace.StateDirOf(repo.CommonDir)) {
		return false
	}
	isNear := slices.ContainsFunc(standing, func(place string) bool {
		_, above := disk.Within(place, repo.Root)
		_, inside := disk.Within(repo.Root, place)
		return above || inside
	})
	own := adapter{h.agent}
	return !isNear && !own.isAskedFor(repo.Root) && !own.isForUser()
}

func isInRepository(ctx context.Context, file string) bool {
	_, err := git.Find(ctx, filepath.Dir(file))
	return err == nil
}

// basesOfPaths adds the working tree's root to the directories that a relative path may start from.
func (h *handler) basesOfPaths(dirs []string) []string {
	if h.home.Repo.Outside {
		return dirs
	}
	return lists.Distinct(append(slices.Clone(dirs), h.home.Repo.Root))
}

// pathsAmong returns the files, present or to be made, and the directories that some arguments name.
// Directories are kept apart because naming one would credit the call with every save below it.
func pathsAmong(arguments []agents.Argument, bases []string) (files, dirs []string) {
	const mostPaths = 200
	for _, argument := range arguments {
		if len(files)+len(dirs) >= mostPaths {
			break
		}
		places := placesOf(argument.Text, bases)
		// Other text is not stored as a file's name, as it may be a secret.
		if at := slices.IndexFunc(places, disk.Exists); at < 0 && seemsToHoldPath(argument.Name) {
			files = append(files, places...)
		} else if at >= 0 && disk.IsDir(places[at]) {
			dirs = append(dirs, places[at])
		} else if at >= 0 {
			files = append(files, places[at])
		}
	}
	return lists.Distinct(files), dirs
}

// placesOf returns the absolute paths that a text may stand for.
func placesOf(text string, bases []string) (places []string) {
	const longestPath = 4096
	if text == "" || len(text) > longestPath || strings.ContainsFunc(text, unicode.IsControl) {
		return nil
	}
	if strings.Contains(text, "://") {
		address, err := url.Parse(text)
		if err != nil || address.Scheme != "file" {
			return nil
		}
		text = address.Path
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(text, "~/") {
		text = filepath.Join(home, text[len("~/"):])
	}
	for _, base := range bases {
		places = append(places, spelling.Of(text).From(base))
	}
	return lists.Distinct(places)
}

// suppliedWords returns the words that a tool has been given, and so may be about to write.
func suppliedWords(arguments []agents.Argument) writer.Sketch {
	var texts []string
	for _, argument := range arguments {
		if !seemsToHoldPath(argument.Name) {
			texts = append(texts, argument.Text)
		}
	}
	return writer.Vocabulary(strings.Join(texts, " "))
}

func seemsToHoldPath(argument string) bool {
	words := wordsOf(argument)
	last := words[max(0, len(words)-1):]
	isFileName := slices.Equal(words, []string{"file", "name"})
	return isFileName || hasAny(last, "path paths file files filename filepath uri destination dest target output")
}

func seemsToRead(tool string) bool {
	words := wordsOf(tool)
	return hasAny(words, "read get list search find grep view show describe") &&
		!hasAny(words, "write edit create update delete remove move rename replace set apply insert append patch save")
}

func hasAny(words []string, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
}

// wordsOf splits a name such as read_file or readFile into lower-case words.
func wordsOf(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, letter := range name {
		if unicode.IsUpper(letter) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(letter))
		previous = letter
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
