package packagers

import (
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// pythonRecord is the file in which an installer lists a Python package's files.
const pythonRecord = "RECORD"

// MayInstall reports whether a command that Rewrites some names may install a package that no lock file has.
func MayInstall(rewritten []string) bool {
	return slices.ContainsFunc(rewritten, func(name string) bool {
		return name == pythonRecord || LanguageOf(name) != "" && Of(name) == nil
	})
}

// A Request stands for a package that a command line asks for by name. It is a checksum, as arguments may hold secrets.
type Request uint32

// RequestFor returns the Request for a package.
func RequestFor(name string) Request { return Request(crc32.ChecksumIEEE([]byte(PythonName(name)))) }

var nameBeforeVersion = text.Pattern(`^@?\w[\w./-]*`)

// Requests lists what a command line may ask a package manager to install.
func Requests(args []string) (all []Request) {
	verb := slices.IndexFunc(args, func(word string) bool { return word == "install" || word == "i" || word == "add" })
	if verb < 0 || !MayInstall(Rewrites(args)) {
		return nil
	}
	for _, word := range args[verb+1:] {
		if name := nameBeforeVersion().FindString(word); name != "" {
			all = append(all, RequestFor(name))
		}
	}
	return all
}

// PackageOf returns the name by which an installed file's package is imported, or "" for any other file.
func PackageOf(file string) string {
	if at := strings.LastIndex("/"+file, "/node_modules/"); at >= 0 {
		parts := strings.Split(file[at+len("node_modules/"):], "/")
		if strings.HasPrefix(parts[0], "@") && len(parts) > 2 {
			return path.Join(parts[:2]...)
		} else if len(parts) > 1 && !strings.HasPrefix(parts[0], ".") {
			return parts[0]
		}
	} else if _, below, found := strings.Cut(file, "/site-packages/"); found {
		top, _, _ := strings.Cut(below, "/")
		if !strings.HasSuffix(top, "-info") && path.Ext(top) != ".pth" && top != "__pycache__" {
			return strings.TrimSuffix(top, ".py")
		}
	}
	return ""
}

// IsTopLevel reports whether a package is a copy that the project's own code can import. What lies in a package
// manager's store can be imported only through a link, which a manifest asks for.
func (p *Installed) IsTopLevel() bool {
	return !p.IsLink && !p.IsLocal && strings.Count(p.Dir, "node_modules/") <= 1
}

// Unnamed picks the top-level packages that no version of any manifest or lock file asks for, directly or not.
// below has the packages of nested installations, which may find what they need in this one.
func Unnamed(files []Versions, installed, below []Installed) []Installed {
	named := []string{"pip", "setuptools", "wheel", "uv"} // these come with an environment
	for _, one := range below {
		named = append(named, one.Needs[one.Name]...)
	}
	for _, one := range installed {
		if one.IsLocal { // its manifest may be a program, or lie outside the checkout
			named = slices.AppendSeq(named, maps.Keys(one.Needs))
		}
	}
	left := func(locks bool) []Installed {
		for _, file := range files {
			if isLock := Of(file.Path) != nil; isLock == locks {
				named = append(named, file.names()...)
			}
		}
		reached := reach(allNeeds(installed), named)
		return lists.Filter(installed, func(one Installed) bool { return one.IsTopLevel() && !reached[one.Name] })
	}
	if len(left(false)) == 0 { // a lock file is slow to read, and seldom has more to say
		return nil
	}
	return left(true)
}

// names lists the packages that any of the contents names.
func (v Versions) names() (names []string) {
	for _, content := range lists.Distinct([]string{string(v.Wanted), string(v.OnDisk), string(v.Committed)}) {
		if Of(v.Path) != nil {
			for pin := range Pinned(v.Path, []byte(content)) {
				names = append(names, nameIn(pin))
			}
			continue
		}
		for _, wanted := range Declared(v.Path, []byte(content)) {
			names = append(names, wanted.Name)
		}
		if LanguageOf(v.Path) == Python {
			names = append(names, namesInAddresses(content)...)
		}
	}
	return names
}

// namesInAddresses guesses at the packages that pip is given only by address, as in git+https://host/name.git.
func namesInAddresses(manifest string) (names []string) {
	partsWords := func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && char != '-' && char != '_'
	}
	for _, address := range strings.Fields(manifest) {
		if strings.Contains(address, "/") {
			for _, word := range strings.FieldsFunc(address, partsWords) {
				beforeVersion, _, _ := strings.Cut(word, "-")
				names = append(names, PythonName(word), PythonName(beforeVersion))
			}
		}
	}
	return names
}

func allNeeds(installed []Installed) map[string][]string {
	return (&Difference{}).needsOf(installed)
}

// NeededBy returns the names of all that some packages need among those installed, directly or not.
func NeededBy(some, installed []Installed) map[string]bool {
	var needed []string
	for _, one := range some {
		needed = append(needed, one.Needs[one.Name]...)
	}
	return reach(allNeeds(installed), needed)
}
