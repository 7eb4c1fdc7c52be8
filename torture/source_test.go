//go:build unix

package torture

import (
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"regexp"
	"strings"
)

// The Go files come from the standard library. Branches change only the first, as a forge cannot merge across a move.
const (
	settledSource = "reader.go"
	movedSource   = "list.go"
)

// formattingHook is the repository's own pre-commit hook.
const formattingHook = `#!/bin/sh
files=$(git diff --cached --name-only -- '*.go')
[ -z "$files" ] || { gofmt -w $files && git add $files; }
`

// An edit replaces the one place where old stands.
type edit struct{ old, new string }

func (e edit) apply(content string) string { return strings.Replace(content, e.old, e.new, 1) }

// A function is one of a file's original functions, as it now stands.
type function struct {
	heading string // from its comment to the end of the line with its opening brace
	whole   string
	owner   int // the only writer that moves it, or changes it on a branch
}

func functions(content string) ([]function, error) {
	files := gotoken.NewFileSet()
	file, err := parser.ParseFile(files, "", content, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	var found []function
	for _, declaration := range file.Decls {
		declared, ok := declaration.(*ast.FuncDecl)
		if !ok || declared.Doc == nil {
			continue
		}
		start, brace, end := files.Position(declared.Doc.Pos()).Offset, files.Position(declared.Body.Lbrace).Offset, files.Position(declared.End()).Offset
		if content[brace+1] == '\n' {
			owner := 0
			for _, letter := range declared.Name.Name {
				owner = (owner + int(letter)) % writers
			}
			found = append(found, function{heading: content[start : brace+2], whole: content[start:end] + "\n", owner: owner})
		}
	}
	return found, nil
}

// pick returns a random function that fits, and books a file that does not parse.
func (a *actor) pick(content string, fits func(function) bool) (function, bool) {
	all, err := functions(content)
	if err != nil {
		a.books.tear(fmt.Sprintf("%s read source that does not parse: %v", a.name, err))
	}
	for _, index := range a.random.Perm(len(all)) {
		if fits(all[index]) {
			return all[index], true
		}
	}
	return function{}, false
}

// sourceFile picks a file that the writer may change.
func (a *actor) sourceFile() string {
	if a.onBranch || a.random.IntN(3) == 0 {
		return settledSource
	}
	return movedSource
}

// addCode makes an edit that adds the token as a statement, or in a function of its own. Half need formatting.
func (a *actor) addCode(file, content, token string) (edit, bool) {
	place, ok := a.pick(content, func(f function) bool {
		if file == movedSource {
			return true
		}
		// Each writer with a branch has every third function to itself.
		return f.owner%3 == max(0, a.number-firstWithBranch+1)
	})
	statement := fmt.Sprintf([]string{"\t_ = %q\n", "_=%q\n"}[a.random.IntN(2)], token)
	if file == movedSource && a.random.IntN(3) == 0 {
		return edit{place.heading, fmt.Sprintf("func %s() {\n%s}\n\n%s", strings.ReplaceAll(token, "-", "_"), statement, place.heading)}, ok
	}
	return edit{place.heading, place.heading + statement}, ok
}

func (a *actor) editSource() (string, int) {
	file, token := a.sourceFile(), a.token()
	status := a.rewrite(file, "write source", func(content string) string {
		change, _ := a.addCode(file, content, token)
		return change.apply(content)
	})
	a.books.enter(token, file, status)
	return token, status
}

// move puts one of the writer's functions elsewhere, with whatever others have added to it.
func (a *actor) move() {
	a.rewrite(movedSource, "move", func(content string) string {
		moved, ok := a.pick(content, func(f function) bool { return f.owner == a.number })
		if !ok {
			return content
		}
		content = edit{"\n" + moved.whole, ""}.apply(content)
		place, _ := a.pick(content, func(function) bool { return true })
		return edit{place.heading, moved.whole + "\n" + place.heading}.apply(content)
	})
}

func (a *actor) format() {
	a.run(step{name: "gofmt", script: "exec cotenant update " + a.sourceFile() + " -- gofmt"})
}

// try checks that a private tree parses, and holds nobody else's work.
func (a *actor) try() {
	status, diff := a.run(step{name: "try", script: `exec cotenant try -- sh -c 'gofmt -e *.go >/dev/null && git diff --cached -U0 -- "*.txt" "*.go"'`, excuse: cannotSplit})
	if status == 0 {
		a.books.checkShare("try", a.name, diff)
	}
}

// cannotSplit is the refusal to take one writer's part of Go source alone.
var cannotSplit = regexp.MustCompile(`(?s)cotenant: error: .*\.go\b`)

// commitMine commits the writer's share. Where that cannot be split off, the person commits the source whole.
func (a *actor) commitMine() int {
	status, _ := a.run(step{name: "commit --mine", script: a.tools.commitAll, excuse: cannotSplit})
	if status == conflict && !a.onBranch {
		a.rewinding.Lock() // a rewind does not take back what is committed
		defer a.rewinding.Unlock()
		a.run(step{name: "commit by the person", script: "COTENANT_WRITER= exec cotenant commit -m 'person: source' " + movedSource, excuse: cannotSplit})
	}
	return status
}
