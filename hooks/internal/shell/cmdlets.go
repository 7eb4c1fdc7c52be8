package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/hooks/internal/powershell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A call is one run of a known cmdlet. It is recorded as the sh command that does the same.
type call struct {
	stage
	cmdlet string
	given  map[string]value // by parameter; a switch that is on has an unknown value
}

func (c call) has(parameter string) bool { _, has := c.given[parameter]; return has }

func (c call) text(parameter string) string { return c.given[parameter].text() }

// cmdlet runs a stage, and returns its output. arguments is nil if they could not be bound.
func (r *runspace) cmdlet(name string, this stage, arguments powershell.Arguments) value {
	switch name {
	case "Where-Object":
		return r.where(this.input, this.words)
	case "ForEach-Object":
		this.words = slices.DeleteFunc(this.words, func(word powershell.Node) bool {
			return word.Kind == powershell.Parameter && len(word.Parts) == 0 &&
				slices.Contains([]string{"begin", "process", "end", "parallel"}, strings.ToLower(word.Text))
		})
		if !slices.ContainsFunc(this.words, func(word powershell.Node) bool { return word.Kind != powershell.Block }) {
			return r.forEach("_", this.input, this.words)
		}
		property := r.evaluateAll(this.words).text()
		return member(this.input, strings.ToLower(property))
	case "Write-Output":
		return together(this.input, r.evaluateAll(this.words))
	case "Sort-Object":
		r.evaluateAll(this.words)
		return this.input
	case "Get-Location":
		return files(r.dir)
	case "Start-Sleep":
		r.emit(r.here("sleep"))
	}
	if arguments == nil {
		words := r.evaluateAll(this.words)
		if !powershell.OnlyReads(name) {
			r.opaque()
		} else if strings.HasSuffix(name, "-Location") {
			r.dir = Unknown
		} else if slices.Contains([]string{"Get-Content", "Import-Csv", "Select-String"}, name) {
			words.madeFrom = slices.Concat(words.madeFrom, r.paths(words)) // any of its words may name what it reads
		}
		return unknown(this.input, words)
	}
	c := call{this, name, map[string]value{}}
	for _, parameter := range arguments.Names() {
		c.given[parameter] = r.evaluate(arguments[parameter])
	}
	if powershell.OnlyReads(name) {
		return r.readingCmdlet(c)
	}
	if !c.has("whatif") {
		r.changingCmdlet(c)
	}
	return unknown(this.input)
}

func (r *runspace) readingCmdlet(c call) value {
	switch c.cmdlet {
	case "Get-ChildItem":
		return r.children(c)
	case "Get-Item", "Resolve-Path":
		return r.items(c)
	case "Convert-Path":
		return member(r.items(c), "fullname")
	case "Get-Content":
		return r.read(r.items(c).list())
	case "Test-Path":
		if file := r.items(c).text(); Known(file) && disk.Exists(file) && r.hasRemovedNothing() {
			return truth(true)
		}
	case "Join-Path":
		child := filepath.Join(c.text("childpath"), c.text("additionalchildpath"))
		joined := together(c.input, c.given["path"]).each(func(parent string) string { return parent + "/" + child })
		joined.matched = joined.matched || c.given["childpath"].matched
		return joined
	case "Select-Object":
		if c.has("expandproperty") {
			return member(c.input, strings.ToLower(c.text("expandproperty")))
		}
	case "Set-Location", "Push-Location", "Pop-Location":
		var target []string
		if typed := c.text("path"); typed == "-" {
			target = []string{typed}
		} else if c.piped || c.has("path") || c.has("literalpath") || c.cmdlet == "Push-Location" {
			target = append(r.items(c).list(), Unknown)
		}
		builtins := map[string]string{"Set-Location": "cd", "Push-Location": "pushd", "Pop-Location": "popd"}
		r.changeDirectory(r.here(), builtins[c.cmdlet], target)
		return value{}
	}
	return unknown(c.input)
}

func (r *runspace) changingCmdlet(c call) {
	content := together(c.input, c.given["value"], c.given["inputobject"])
	switch c.cmdlet {
	case "Remove-Item":
		r.removeItem(c)
	case "Copy-Item", "Move-Item":
		if c.has("recurse") && (c.has("include") || c.has("exclude") || c.has("filter")) {
			r.opaque()
			return
		}
		program := []string{"cp"}
		if c.cmdlet == "Move-Item" && c.has("force") {
			program = []string{"mv"}
		} else if c.cmdlet == "Move-Item" {
			program = []string{"mv", "-n"}
		}
		r.transfer(c.name, program, r.items(c), windowsPath(r.dir, cmp.Or(c.text("destination"), ".")))
	case "Rename-Item":
		r.rename(c.name, r.items(c), c.text("newname"))
	case "New-Item":
		r.newItem(c, content)
	case "Clear-Content":
		r.write(c.name, r.items(c).list(), value{}, false)
	case "Expand-Archive":
		archive, replaces := r.items(c).text(), "-n"
		if c.has("force") {
			replaces = "-o"
		}
		into := cmp.Or(c.text("destinationpath"), strings.TrimSuffix(filepath.Base(archive), ".zip"))
		r.emit(r.here("unzip", replaces, archive, "-d", windowsPath(r.dir, into)))
	case "Invoke-Expression":
		if script := together(c.input, c.given["command"]).text(); Known(script) {
			r.statements(powershell.Parse(script).Parts)
		} else {
			r.opaque()
		}
	case "Start-Process":
		r.startProcess(c)
	default: // it writes its input to a file
		c.piped, c.input = false, value{}
		targets := r.items(c).list()
		if c.has("noclobber") && !c.has("append") {
			targets = lists.Filter(targets, func(file string) bool { return !disk.Exists(file) })
		}
		r.write(c.name, targets, content, c.cmdlet == "Add-Content" || c.has("append"))
	}
}

// items returns the files that a call names, or gets through the pipeline.
func (r *runspace) items(c call) value {
	named, dir, filter := c.given["path"], r.dir, c.filter()
	isLiteral := c.has("literalpath") || !c.has("path") && c.input.areFiles
	switch {
	case c.has("literalpath"):
		named = c.given["literalpath"]
	case !c.has("path") && c.piped:
		named = c.input
	case !c.has("path"):
		named = texts(".")
	}
	found := value{areFiles: true, matched: named.matched || !isLiteral && hasWildcard(named.text())}
	found.items = sync.OnceValue(func() (all []string) {
		for _, word := range named.list() {
			if isLiteral {
				all = append(all, windowsPath(dir, word))
			} else {
				all = append(all, r.glob(dir, word, c.has("force"))...)
			}
		}
		// Env:NAME is a variable.
		return lists.Filter(all, func(file string) bool { return file != "" && (!Known(file) || r.passes(filter, file)) })
	})
	return found
}

func (c call) filter() listing {
	return listing{
		filter: c.given["filter"].list(), include: c.given["include"].list(), exclude: c.given["exclude"].list(),
		onlyFiles: c.has("file"), onlyDirs: c.has("directory"), hidden: c.has("force"),
	}
}

// children returns what Get-ChildItem lists.
func (r *runspace) children(c call) value {
	wanted, dir, typed := c.filter(), r.dir, together(c.given["path"], c.given["literalpath"])
	if c.has("depth") {
		wanted.depth, _ = strconv.Atoi(c.text("depth"))
	} else if c.has("recurse") {
		wanted.depth = anyDepth
	}
	if c.piped {
		typed = c.input
	} else if !c.has("path") && !c.has("literalpath") {
		typed = texts(".")
	}
	found := value{areFiles: !c.has("name"), matched: true}
	found.items = sync.OnceValue(func() (all []string) {
		for _, word := range typed.list() {
			if c.has("literalpath") || typed.areFiles {
				word = withoutWildcards.Replace(word)
			}
			for _, file := range r.list(dir, word, wanted) {
				if below, inside := disk.Within(windowsPath(dir, word), file); c.has("name") && inside {
					file = below
				}
				all = append(all, file)
			}
		}
		return all
	})
	return found
}

// removeItem follows Remove-Item. With -Recurse, its filters reach into the folders that it is given.
func (r *runspace) removeItem(c call) {
	chooses := c.has("include") || c.has("filter")
	if spares := c.has("exclude") && !hasWildcard(c.text("path")); c.has("recurse") && (chooses || spares) {
		if !chooses { // a folder stays if something in it does
			c.given["file"] = unknown()
		}
		r.remove(c.name, r.children(c), true)
		return
	}
	if c.piped || c.has("path") || c.has("literalpath") {
		r.remove(c.name, r.items(c), c.has("recurse"))
	}
}

func (r *runspace) newItem(c call, content value) {
	kind := strings.ToLower(cmp.Or(c.text("itemtype"), "file"))
	if strings.HasPrefix("directory", kind) {
		r.emit(r.here("mkdir"))
		return
	} else if !strings.HasPrefix("file", kind) {
		r.opaque()
		return
	}
	for _, parent := range r.paths(c.given["path"], r.dir) {
		if file := windowsPath(parent, cmp.Or(c.text("name"), ".")); c.has("force") || !disk.Exists(file) {
			r.write(c.name, []string{file}, content, false)
		}
	}
}

func (r *runspace) startProcess(c call) {
	command := r.here(c.text("filepath"))
	command.Args = append(command.Args, splitAsWindows(c.text("argumentlist"))...)
	command.Dir, command.Background = windowsPath(r.dir, cmp.Or(c.text("workingdirectory"), ".")), !c.has("wait")
	r.runOnWindows(command)
}

// paths returns the absolute paths that a value's items spell, or if it has none, some others.
func (r *runspace) paths(words value, otherwise ...string) (all []string) {
	for _, word := range words.list() {
		all = append(all, windowsPath(r.dir, word))
	}
	if len(all) == 0 {
		return otherwise
	}
	return all
}

// read returns the content of some files.
func (r *runspace) read(paths []string) value {
	command := r.here(slices.Concat([]string{"cat", "--"}, paths)...)
	command.Captured = r.captured
	r.emit(command)
	content := unknown()
	content.madeFrom = paths
	return content
}
