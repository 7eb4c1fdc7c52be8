package effects

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
)

// find follows a deletion whose only tests are -name, -maxdepth and -type f. Any other is only Opaque.
func (f *finder) find(command shell.Command) {
	args := command.Args[1:]
	split := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if split < 0 {
		return
	}
	roots, tests := args[:split], args[split:]
	end := slices.IndexFunc(tests, func(arg string) bool { return arg == "-delete" || arg == "-exec" })
	if end < 0 || tests[end] == "-exec" && (end+1 == len(tests) || tests[end+1] != "rm") {
		return
	}
	f.opaque(command)
	selects, understood := findTests(tests[:end])
	if !understood {
		return
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		f.addOn(command, command.Path(root), RemoveFound{command.Path(root), selects})
	}
}

// findTests turns find's tests into one on a path below its starting point.
func findTests(tests []string) (selects func(below string) bool, understood bool) {
	var names []string
	depth := -1
	for pair := range slices.Chunk(tests, 2) {
		switch {
		case len(pair) < 2:
			return nil, false
		case pair[0] == "-name":
			names = append(names, pair[1])
		case pair[0] == "-maxdepth":
			depth, _ = strconv.Atoi(pair[1])
		case pair[0] != "-type" || pair[1] != "f":
			return nil, false
		}
	}
	return func(below string) bool {
		return (depth < 0 || strings.Count(below, "/") < depth) &&
			!slices.ContainsFunc(names, func(name string) bool { matched, _ := path.Match(name, path.Base(below)); return !matched })
	}, true
}
