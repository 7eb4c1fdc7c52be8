package ecosystems

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
)

// staysTheSame notes everything in a checkout but .git. The function that it returns reports what differs by then.
func staysTheSame(d *testkit.Dir) (check func()) {
	before := checksums(d)
	return func() {
		d.T.Helper()
		differing := checksums(d)
		for path, sum := range before {
			if differing[path] == sum {
				delete(differing, path)
			} else {
				differing[path] = sum
			}
		}
		if len(differing) > 0 {
			d.T.Errorf("changed in the checkout: %s", text.Some(slices.Sorted(maps.Keys(differing)), 20))
		}
	}
}

// checksums describes each file, link and directory by its mode and its content.
func checksums(d *testkit.Dir) map[string]string {
	sums := map[string]string{}
	err := filepath.Walk(d.Path, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content string
		switch {
		case name == filepath.Join(d.Path, ".git"):
			return fs.SkipDir
		case info.Mode().IsRegular():
			content, err = checksum(name)
		case !info.IsDir():
			content, err = os.Readlink(name)
		}
		sums["."+name[len(d.Path):]] = info.Mode().String() + " " + content
		return err
	})
	if err != nil {
		d.T.Fatal(err)
	}
	return sums
}

func checksum(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	return fmt.Sprintf("%d %x", size, sum.Sum32()), err
}
