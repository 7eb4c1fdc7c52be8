package disk

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Stored returns a clean, absolute path with each name in it that exists spelled as its directory has it.
// It differs only on a volume that ignores case or Unicode normalisation, or has short names.
func Stored(path string) string {
	dir := filepath.Dir(path)
	if dir == path || !filepath.IsAbs(path) {
		return path
	}
	storedDir, name := Stored(dir), filepath.Base(path)
	if stored := storedName(storedDir, name); stored != name || storedDir != dir {
		return filepath.Join(storedDir, stored)
	}
	return path
}

// Fold returns what the spellings of a name have in common, whatever their case and normalisation.
// It only finds candidates: whether two of them are one file is for the volume to say.
func Fold(name string) string {
	if IsASCII(name) {
		return strings.ToLower(name)
	}
	if !utf8.ValidString(name) {
		return name
	}
	return strings.ToLower(strings.ToUpper(norm.NFD.String(name)))
}

// Composed returns a name with each accent joined to its letter, which is Unicode's form NFC.
func Composed(name string) string { return norm.NFC.String(name) }

// SameFile reports whether two paths lead to one file or symlink.
func SameFile(a, b string) bool {
	first, errA := os.Lstat(a)
	second, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// IgnoresCaseOf reports whether an existing file, whose name is in lower case, is also found in upper case.
func IgnoresCaseOf(file string) bool {
	other := filepath.Join(filepath.Dir(file), strings.ToUpper(filepath.Base(file)))
	return Exists(other) && SameFile(file, other)
}

// WouldBeOneFile reports whether two names, which need not exist, would be one file on the volume of scratch.
// For names that differ in more than ASCII's case, only making one of them there can tell.
func WouldBeOneFile(scratch, a, b string) (bool, error) {
	dir, err := os.MkdirTemp(scratch, TempPrefix)
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, a), nil, 0o600); err != nil {
		return false, err
	}
	return Exists(filepath.Join(dir, b)), nil
}

// IsASCII reports whether a name has only one normalisation, and the same cases on every volume.
func IsASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
}
