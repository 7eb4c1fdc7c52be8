package packagers

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/module"

	"github.com/cotenant/cotenant/internal/system/text"
)

// A Recipe brings a lock file in line with its manifests, offline, without installing anything.
type Recipe struct {
	Command []string // run in the lock file's directory
	Env     []string // NAME=VALUE sets a variable, and NAME removes it
	// Check runs on the new go.sum. It fails if the manifest lacks something that the code needs.
	Check []string
	// Settings are the files that the manager reads in that directory and above it. git may ignore them.
	Settings []string
	// Pins lists the versions that a lock file fixes. It is nil for go.sum, which fixes none:
	// Command then only prints the modules, for Checksums.
	Pins func(lock []byte) (Pins, error)
}

// Pins is a set of packages, each with its version and, where the lock file has it, its source.
type Pins map[string]bool

var npmRecipe = Recipe{
	Command:  strings.Fields("npm install --package-lock-only --offline --ignore-scripts --no-audit --no-fund"),
	Env:      []string{"npm_config_update_notifier=false"},
	Settings: []string{".npmrc"},
	Pins:     npmPins,
}

// Without prefer-frozen-lockfile=false, pnpm would accept a lock file that lacks an indirect dependency.
var pnpmRecipe = Recipe{
	Command: strings.Fields("pnpm install --lockfile-only --offline --ignore-scripts --no-frozen-lockfile " +
		"--config.prefer-frozen-lockfile=false"),
	Env:      []string{"npm_config_update_notifier=false"},
	Settings: []string{".npmrc"},
	Pins:     pnpmPins,
}

// go mod tidy would change go.mod too, and fetch the dependencies' tests.
// go.mod lists an indirect dependency once, so the line that two writers need is only the first one's.
var goRecipe = Recipe{
	Command:  strings.Fields("go mod graph"),
	Check:    strings.Fields("go list -mod=readonly -e -deps -test ./..."),
	Env:      []string{"GOPROXY=off", "GONOPROXY=none"},
	Settings: []string{"go.work", "go.work.sum"},
}

var cargoRecipe = Recipe{
	Command:  strings.Fields("cargo update --workspace --offline"),
	Settings: []string{".cargo/config.toml", ".cargo/config"},
	Pins:     tomlPins,
}

var uvRecipe = Recipe{
	Command: strings.Fields("uv lock --offline --no-python-downloads"),
	// The first three would send uv to the checkout, and the others forbid or force a change.
	Env:      strings.Fields("UV_PROJECT UV_WORKING_DIR UV_PROJECT_ENVIRONMENT UV_FROZEN UV_LOCKED UV_UPGRADE"),
	Settings: []string{"uv.toml", ".python-version"},
	Pins:     tomlPins,
}

func npmPins(lock []byte) (Pins, error) {
	var parsed struct {
		Packages map[string]struct{ Version, Resolved string }
	}
	err := json.Unmarshal(bytes.TrimPrefix(lock, []byte(text.BOM)), &parsed)
	pins := Pins{}
	const installed = "node_modules/"
	for place, entry := range parsed.Packages {
		if at := strings.LastIndex(place, installed); at >= 0 { // the others are the project's own packages
			pins[strings.TrimSpace(place[at+len(installed):]+"@"+entry.Version+" "+entry.Resolved)] = true
		}
	}
	return pins, err
}

func pnpmPins(lock []byte) (Pins, error) {
	pins := Pins{}
	for documents := yaml.NewDecoder(bytes.NewReader(lock)); ; {
		var parsed struct{ Packages map[string]yaml.Node }
		if err := documents.Decode(&parsed); errors.Is(err, io.EOF) {
			return pins, nil
		} else if err != nil {
			return nil, err
		}
		for key := range parsed.Packages {
			withoutPeers, _, _ := strings.Cut(key, "(")
			pins[withoutPeers] = true
		}
	}
}

// tomlPins reads Cargo.lock and uv.lock.
func tomlPins(lock []byte) (Pins, error) {
	var parsed struct {
		Package []struct {
			Name, Version string
			Source        any // a string in Cargo.lock, and a table in uv.lock
		}
	}
	err := toml.Unmarshal(lock, &parsed)
	pins := Pins{}
	for _, entry := range parsed.Package {
		source, _ := entry.Source.(string)
		if table, isTable := entry.Source.(map[string]any); isTable {
			for _, kind := range []string{"registry", "git", "url", "path"} {
				if place, found := table[kind].(string); found {
					source = place
				}
			}
		}
		if source != "" { // the others are directories, whose manifests give their versions
			pins[entry.Name+"@"+entry.Version+" "+source] = true
		}
	}
	return pins, err
}

// Checksums returns a go.sum for the modules in graph, which is what go mod graph printed.
// It holds the lines that all of the known contents have, and those that any has for such a module.
func Checksums(graph []byte, known ...[]byte) []byte {
	used := map[string]bool{}
	for name := range strings.FieldsSeq(string(graph)) {
		used[name] = true
	}
	holders, sums := map[module.Version]int{}, map[module.Version]string{}
	for _, content := range known {
		for line := range strings.Lines(string(content)) {
			if fields := strings.Fields(line); len(fields) == 3 {
				summed := module.Version{Path: fields[0], Version: fields[1]}
				holders[summed], sums[summed] = holders[summed]+1, fields[2]
			}
		}
	}
	var kept []module.Version
	for summed, count := range holders {
		if count >= len(known) || used[strings.TrimSuffix(summed.String(), "/go.mod")] {
			kept = append(kept, summed)
		}
	}
	module.Sort(kept)
	var file bytes.Buffer
	for _, summed := range kept {
		file.WriteString(summed.Path + " " + summed.Version + " " + sums[summed] + "\n")
	}
	return file.Bytes()
}
