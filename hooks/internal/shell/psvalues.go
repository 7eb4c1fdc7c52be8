package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/hooks/internal/powershell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/spelling"
)

// A value is what a PowerShell expression or pipeline gives. The zero value is $null.
type value struct {
	// items is called only when they are needed, as it may walk a whole tree. An item may be Unknown.
	items    func() []string
	areFiles bool     // the items are files as objects, spelled as their absolute paths
	matched  bool     // a pattern or a listing chose them
	madeFrom []string // the files whose content went into them
}

const (
	isTrue  = "True"
	isFalse = "False"
)

func texts(items ...string) value { return value{items: func() []string { return items }} }

func truth(holds bool) value {
	if holds {
		return texts(isTrue)
	}
	return texts(isFalse)
}

// unknown returns a value that only running would tell, and that is computed from some others.
func unknown(from ...value) value {
	result := texts(Unknown)
	result.madeFrom = together(from...).madeFrom
	return result
}

// together returns the items of several values as one list.
func together(all ...value) value {
	all = lists.Filter(all, func(one value) bool { return one.items != nil })
	if len(all) == 1 {
		return all[0]
	}
	sum := value{areFiles: len(all) > 0, items: sync.OnceValue(func() (items []string) {
		for _, one := range all {
			if items = append(items, one.list()...); len(items) > mostEntries {
				return []string{Unknown}
			}
		}
		return items
	})}
	for _, one := range all {
		sum.areFiles, sum.matched = sum.areFiles && one.areFiles, sum.matched || one.matched
		sum.madeFrom = append(sum.madeFrom, one.madeFrom...)
	}
	sum.madeFrom = lists.Distinct(sum.madeFrom)
	return sum
}

func (v value) list() []string {
	if v.items == nil {
		return nil
	}
	return v.items()
}

// text returns a value as it stands in a string.
func (v value) text() string {
	var text strings.Builder
	for _, item := range v.list() {
		if text.WriteString(" " + item); text.Len() > MaxSize {
			return Unknown
		}
	}
	return strings.TrimPrefix(text.String(), " ")
}

// with returns a value of the same kind with other items.
func (v value) with(items ...string) value {
	v.items = texts(items...).items
	return v
}

// each returns the texts that a function makes of the known items.
func (v value) each(convert func(item string) string) value {
	source := v
	v.areFiles, v.items = false, sync.OnceValue(func() []string {
		items := slices.Clone(source.list())
		for i, item := range items {
			if items[i] = Unknown; Known(item) {
				items[i] = convert(item)
			}
		}
		return items
	})
	return v
}

func (r *runspace) evaluateAll(nodes []powershell.Node) value {
	var all []value
	for _, node := range nodes {
		all = append(all, r.evaluate(node))
	}
	return together(all...)
}

func (r *runspace) evaluate(node powershell.Node) value {
	switch node.Kind {
	case powershell.Word, powershell.Quoted:
		return texts(node.Text)
	case powershell.Parameter:
		if len(node.Parts) > 0 {
			return texts("-" + node.Text + ":" + r.evaluate(node.Parts[0]).text())
		}
		return texts("-" + node.Text)
	case powershell.Variable, powershell.Splat:
		return r.variable(node.Text)
	case powershell.Joined:
		var parts []value
		for _, part := range node.Parts {
			parts = append(parts, r.evaluate(part))
		}
		return r.concatenate(parts...)
	case powershell.List:
		return r.evaluateAll(node.Parts)
	case powershell.Group:
		return r.capturing(func() value { return r.statements(node.Parts) })
	case powershell.Block, powershell.Table:
		inner := *r
		inner.values = r.withItem(unknown())
		return unknown(inner.capturing(func() value { return inner.statements(node.Parts) }))
	case powershell.Expression:
		return r.expression(node.Parts)
	case powershell.Member:
		if of := r.evaluateAll(node.Parts); len(node.Parts) == 1 {
			return member(of, node.Text)
		}
	case powershell.Method:
		return r.method(node)
	case powershell.Pipeline, powershell.Assignment, powershell.Control, powershell.ForEach: // a value in a Table
		return r.statement(node)
	default:
		return unknown(r.evaluateAll(node.Parts))
	}
	return unknown()
}

func (r *runspace) concatenate(parts ...value) value {
	var joined strings.Builder
	for _, part := range parts {
		text := part.text()
		if r.expanded += len(text); r.expanded > maxExpanded {
			return unknown(parts...)
		}
		joined.WriteString(text)
	}
	sum := together(parts...).with(joined.String())
	sum.areFiles = false
	return sum
}

func (r *runspace) variable(name string) value {
	if name, isExported := strings.CutPrefix(name, "env:"); isExported {
		return texts(r.environment(name))
	}
	switch name {
	case "null":
		return value{}
	case "true", "false":
		return truth(name == "true")
	case "pwd":
		return files(r.dir)
	case "home":
		return texts(home())
	case "psitem":
		name = "_"
	}
	if assigned, found := r.values[name]; found {
		return assigned
	}
	return unknown()
}

func files(paths ...string) value { return value{areFiles: true}.with(paths...) }

// member returns a property of each item.
func member(of value, name string) value {
	if !of.areFiles {
		return unknown(of)
	}
	switch name {
	case "fullname", "path", "providerpath":
		return of.each(func(file string) string { return file })
	case "name":
		return of.each(filepath.Base)
	case "extension":
		return of.each(filepath.Ext)
	case "basename":
		return of.each(func(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) })
	case "psiscontainer":
		return of.each(func(file string) string { return truth(disk.IsDir(file)).text() })
	case "directory", "directoryname", "parent":
		parents := of.each(filepath.Dir)
		parents.areFiles = name != "directoryname"
		return parents
	}
	return unknown(of)
}

func (r *runspace) method(node powershell.Node) value {
	target, name := node.Parts[0], node.Text
	of := r.evaluate(target)
	if isBlock := len(node.Parts) == 2 && node.Parts[1].Kind == powershell.Block; isBlock && name == "foreach" {
		return r.forEach("_", of, node.Parts[1:])
	}
	var arguments []value
	for _, argument := range node.Parts[1:] {
		arguments = append(arguments, r.evaluate(argument))
	}
	switch {
	case target.Kind == powershell.Type && len(arguments) > 0 && (target.Text == "io.file" || target.Text == "io.directory"):
		return r.fileMethod(target.Text == "io.directory", name, arguments)
	case target.Kind == powershell.Type && target.Text == "io.path" && (name == "combine" || name == "getfullpath" && len(arguments) == 1):
		return r.combine(arguments, name == "getfullpath")
	case of.areFiles && name == "delete":
		r.remove("Delete", of, len(arguments) > 0)
		return value{}
	case !of.areFiles && name == "replace" && len(arguments) == 2:
		if old, replacement := arguments[0].text(), arguments[1].text(); Known(old) && len(replacement) <= len(old) {
			return of.each(func(item string) string { return strings.ReplaceAll(item, old, replacement) })
		}
	case name == "trim" && len(arguments) == 0, name == "tostring" && len(arguments) == 0:
		return of.each(strings.TrimSpace)
	case !powershell.IsHarmless(name):
		r.opaque()
		for target.Kind == powershell.Method {
			target = target.Parts[0]
		}
		if target.Kind == powershell.Variable { // it may keep its arguments, as a list's Add does
			held := r.variable(target.Text)
			held.madeFrom = unknown(append(arguments, held)...).madeFrom
			r.values[target.Text] = held
		}
	}
	return unknown(append(arguments, of)...)
}

// combine follows System.IO.Path's Combine and GetFullPath. An absolute part starts the path afresh.
func (r *runspace) combine(parts []value, makesAbsolute bool) value {
	var path []string
	for _, part := range parts {
		if spelling.OfWindowsShell(part.text()).IsAbs() {
			path = nil
		}
		path = append(path, part.text())
	}
	joined := strings.Join(path, "/")
	if makesAbsolute {
		joined = windowsPath(r.startDir, joined)
	}
	return r.concatenate(together(parts...).with(joined))
}

// fileMethod follows a static method of System.IO.File or System.IO.Directory.
func (r *runspace) fileMethod(ofDirectory bool, name string, arguments []value) value {
	file := windowsPath(r.startDir, arguments[0].text())
	switch {
	case name == "delete":
		r.remove("Delete", files(file), ofDirectory && len(arguments) > 1)
	case strings.HasPrefix(name, "writeall"):
		r.write("this write", []string{file}, together(arguments[1:]...), false)
	case strings.HasPrefix(name, "appendall"):
		r.write("this write", []string{file}, value{}, true)
	case strings.HasPrefix(name, "read"):
		return r.read([]string{file})
	case !powershell.IsHarmless(name):
		r.opaque()
	}
	return unknown()
}
