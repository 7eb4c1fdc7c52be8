package packagers

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// An Installed is one copy of a package.
type Installed struct {
	Dir           string // a Node package's directory, or a Python package's .dist-info
	Name, Version string
	// Needs has the names that it depends on, under its own name and that of each extra.
	Needs map[string][]string
	// IsLink says that Dir only leads to a package. It has no version and needs nothing.
	IsLink bool
	// IsLocal says that it was installed from a directory, as the project itself may be.
	IsLocal bool
	// IsTool says that it brings a program or a plug-in, and so is of use without being imported.
	IsTool bool
}

func (p *Installed) pin() string { return p.Name + "@" + p.Version }

// isNested reports whether a Node package is another's own copy, which no manifest of the project asks for.
func (p *Installed) isNested() bool {
	return strings.Count(p.Dir, "node_modules/") > 1 && !strings.Contains(p.Dir, "node_modules/.")
}

// NodePackages lists what is installed in a node_modules, at any depth. What cannot be read cannot be imported either.
func NodePackages(files fs.FS, modules string) (all []Installed) {
	entries, _ := fs.ReadDir(files, modules)
	for _, entry := range entries {
		switch dir := modules + "/" + entry.Name(); {
		case isNodeStore(entry.Name()):
			stored, _ := fs.ReadDir(files, dir)
			for _, one := range stored {
				all = append(all, NodePackages(files, dir+"/"+one.Name()+"/node_modules")...)
			}
		case entry.Name()[0] == '.':
		case entry.Name()[0] == '@' && entry.IsDir():
			all = append(all, NodePackages(files, dir)...)
		default:
			all = append(all, nodePackage(files, dir, !entry.IsDir()))
			if entry.IsDir() {
				all = append(all, NodePackages(files, dir+"/node_modules")...)
			}
		}
	}
	return all
}

// NodeStores are the directories in a node_modules that hold the packages which its links lead to.
var NodeStores = []string{".pnpm", ".bun", ".deno"}

func isNodeStore(name string) bool { return slices.Contains(NodeStores, name) }

// IsGeneratedAmongPackages reports whether a path lies in a hidden directory of a node_modules that is no package
// manager's. Tools such as Prisma write code there that they make from the project's sources.
func IsGeneratedAmongPackages(file string) bool {
	const hidden = "node_modules/."
	at := strings.LastIndex(file, hidden)
	if at < 0 {
		return false
	}
	name, _, isBelow := strings.Cut(file[at+len(hidden)-1:], "/")
	return isBelow && !isNodeStore(name) && name != ".bin" && name != ".store" && !strings.HasPrefix(name, ".pnpm") &&
		!strings.HasPrefix(name, ".ignored")
}

func nodePackage(files fs.FS, dir string, isLink bool) Installed {
	const modules = "node_modules/"
	found := Installed{Dir: dir, Name: dir[strings.LastIndex(dir, modules)+len(modules):], IsLink: isLink}
	if isLink {
		return found
	}
	content, _ := fs.ReadFile(files, dir+"/package.json")
	var manifest struct {
		Version                                              string
		Bin                                                  json.RawMessage
		Dependencies, OptionalDependencies, PeerDependencies map[string]json.RawMessage
		PeerDependenciesMeta                                 map[string]struct{ Optional bool }
	}
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte(text.BOM)), &manifest) // it keeps what it could read
	for name, peer := range manifest.PeerDependenciesMeta {
		if peer.Optional { // it is installed only if somebody else asks for it
			delete(manifest.PeerDependencies, name)
		}
	}
	found.Version, found.Needs, found.IsTool = manifest.Version, map[string][]string{}, manifest.Bin != nil
	for _, some := range []map[string]json.RawMessage{
		manifest.Dependencies, manifest.OptionalDependencies, manifest.PeerDependencies,
	} {
		for name := range some {
			found.Needs[found.Name] = append(found.Needs[found.Name], name)
		}
	}
	return found
}

// PythonMetadata lists the .dist-info directories of an environment.
func PythonMetadata(files fs.FS, environment string) (dirs []string) {
	inside, err := fs.Sub(files, environment) // its name must not be taken for a pattern
	if err != nil {
		return nil
	}
	for _, lib := range []string{"lib/python*", "lib/pypy*", "Lib"} {
		matches, _ := fs.Glob(inside, lib+"/site-packages/*.dist-info")
		for _, match := range matches {
			dirs = append(dirs, environment+"/"+match)
		}
	}
	return dirs
}

// PythonPackages lists what is installed in an environment.
func PythonPackages(files fs.FS, environment string) (all []Installed) {
	for _, dir := range PythonMetadata(files, environment) {
		name, version, _ := strings.Cut(strings.TrimSuffix(path.Base(dir), ".dist-info"), "-")
		origin, _ := fs.ReadFile(files, dir+"/direct_url.json") // only some have one
		found := Installed{
			Dir: dir, Name: PythonName(name), Version: version, Needs: map[string][]string{},
			IsLocal: bytes.Contains(origin, []byte(`"dir_info"`)),
		}
		_, noEntryPoints := fs.Stat(files, dir+"/entry_points.txt")
		listed, _ := fs.ReadFile(files, dir+"/"+pythonRecord)
		found.IsTool = noEntryPoints == nil || bytes.Contains(listed, []byte("../")) // a program lies outside site-packages
		metadata, _ := fs.ReadFile(files, dir+"/METADATA")                           // it is missing while the package is being removed
		for line := range strings.Lines(string(metadata)) {
			if wanted, isNeed := strings.CutPrefix(strings.TrimSpace(line), "Requires-Dist:"); isNeed {
				found.need(wanted)
			} else if strings.Trim(line, "\r\n") == "" { // the description follows
				break
			}
		}
		all = append(all, found)
	}
	return all
}

func (p *Installed) need(wanted string) {
	var needers []string
	for _, marker := range extraMarker().FindAllStringSubmatch(wanted, -1) {
		needers = append(needers, WithExtra(p.Name, marker[1]))
	}
	if needers == nil {
		needers = []string{p.Name}
	}
	for _, needer := range needers {
		for _, requirement := range pythonRequirements(wanted) {
			p.Needs[needer] = append(p.Needs[needer], requirement.Name)
		}
	}
}

// PythonFiles lists the files of a package by its .dist-info, which is among them.
func PythonFiles(files fs.FS, metadata string) ([]string, error) {
	listed, _ := fs.ReadFile(files, metadata+"/"+pythonRecord) // it is missing while the package is being removed
	reader := csv.NewReader(bytes.NewReader(listed))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	rows, err := reader.ReadAll()
	all := []string{metadata}
	for _, row := range rows {
		all = append(all, path.Join(path.Dir(metadata), row[0]))
	}
	return all, err
}
