// Package mirror holds one plain copy of each of a set of files, with an index that says how each file then stood.
// The safety net keeps there what is too large or too private for a snapshot of every version.
package mirror

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Method is the way in which an entry's copy was made.
type Method byte

// The methods, as the index spells them.
const (
	Copied Method = 'c'
	Cloned Method = 'o'
	// Linked is a hard link, which survives the file's removal but not a write in place.
	Linked Method = 'l'
	// LinkedForNow is a hard link that waits for time to make a copy.
	LinkedForNow Method = 'n'
	// directory marks the index's lines that hold only a directory's access.
	directory Method = 'd'
)

// IsLink reports whether the copy is the file itself, under a second name.
func (m Method) IsLink() bool { return m == Linked || m == LinkedForNow }

// An Entry says how a file stood when it was copied.
type Entry struct {
	disk.Fingerprint
	Access  disk.Access
	Method  Method
	Symlink bool // the copy holds the link's target
	// Settled says that the file was so old that any later write changes its fingerprint.
	Settled bool
	Made    bool  // the file was new, and written during a call
	Taken   int64 // the journal's position then
}

// A Gap is a file or directory that has no copy.
type Gap struct {
	Path string `json:"path"`
	Why  string `json:"why"` // as in "holds more than 100,000 files"
	// Counted is when a directory was found to hold too many files, in Unix nanoseconds.
	Counted int64 `json:"counted,omitempty"`
}

// A Header is the index's first line.
type Header struct {
	Root string `json:"root"` // the directory or file that is mirrored
	Gaps []Gap  `json:"gaps,omitempty"`
	// Repositories lists the roots of the repositories whose branches and stashes are watched.
	Repositories []string `json:"repositories,omitempty"`
}

// An Index lists a mirror's copies by path.
type Index struct {
	Header
	Files map[string]Entry
	Dirs  map[string]disk.Access // of the directories above Files
}

// A Mirror is a directory with an index and its copies.
type Mirror struct{ Dir string }

// Prepare makes the directory of the copies. It must come before copies that are made side by side: one that found
// the directory half made would not learn whether a group shares it.
func (m Mirror) Prepare() error { return disk.MakeStateDir(m.copiesDir()) }

// IndexFile returns where the index is kept.
func (m Mirror) IndexFile() string { return filepath.Join(m.Dir, "index") }

// Load reads the index. With an error it returns what could be read.
func (m Mirror) Load() (*Index, error) {
	content, err := disk.ReadFile(m.IndexFile())
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	index := &Index{Files: make(map[string]Entry, bytes.Count(rest, []byte{0})), Dirs: map[string]disk.Access{}}
	if disk.Absent(err) {
		return index, nil
	} else if err != nil {
		return index, err
	}
	if index.Header, err = record.Unmarshal[Header](first); errors.Is(err, record.ErrNewer) {
		return index, fmt.Errorf("%s was %w", m.IndexFile(), err)
	}
	damaged := err != nil
	for line := range strings.SplitSeq(string(rest), "\x00") {
		switch file, entry, whole := parseLine(line); {
		case !whole:
			damaged = damaged || line != ""
		case entry.Method == directory:
			index.Dirs[file] = entry.Access
		default:
			index.Files[file] = entry
		}
	}
	if damaged {
		return index, fmt.Errorf("%s %w", m.IndexFile(), ErrDamaged)
	}
	return index, nil
}

// ErrDamaged reports an index that lacks some of its lines. Their files only need to be copied again.
var ErrDamaged = errors.New("is damaged")

// A line is four letters with any ACL, eight numbers and a path. JSON would take ten times as long, before every command.
func parseLine(line string) (file string, entry Entry, whole bool) {
	letters, rest, _ := strings.Cut(line, " ")
	var numbers [8]int64
	for i := range numbers {
		var word string
		var err error
		word, rest, _ = strings.Cut(rest, " ")
		if numbers[i], err = strconv.ParseInt(word, 10, 64); err != nil {
			return "", entry, false
		}
	}
	if len(letters) < 4 || rest == "" {
		return "", entry, false
	}
	return rest, Entry{
		Fingerprint: disk.Fingerprint{
			Size: numbers[0], Modified: numbers[1], Changed: numbers[2], Inode: uint64(numbers[3]),
		},
		Access: disk.Access{Mode: fs.FileMode(numbers[4]), UID: int(numbers[5]), GID: int(numbers[6]), ACL: letters[4:]},
		Method: Method(letters[0]), Symlink: letters[1] == 'l', Settled: letters[2] == 's', Made: letters[3] == 'm',
		Taken: numbers[7],
	}, true
}

func appendLine(content []byte, file string, entry Entry) []byte {
	letters := []byte{byte(entry.Method), '-', '-', '-'}
	if entry.Symlink {
		letters[1] = 'l'
	}
	if entry.Settled {
		letters[2] = 's'
	}
	if entry.Made {
		letters[3] = 'm'
	}
	content = append(append(content, letters...), entry.Access.ACL...)
	for _, number := range [...]int64{
		entry.Size, entry.Modified, entry.Changed, int64(entry.Inode),
		int64(entry.Access.Mode), int64(entry.Access.UID), int64(entry.Access.GID), entry.Taken,
	} {
		content = strconv.AppendInt(append(content, ' '), number, 10)
	}
	return append(append(append(content, ' '), file...), 0)
}

// Save replaces the index. The copies that it lists must be in place.
func (m Mirror) Save(index *Index) error {
	content, err := record.Marshal(index.Header)
	if err != nil {
		return err
	}
	written := map[string]bool{".": true}
	for file, entry := range index.Files {
		content = appendLine(content, file, entry)
		for dir := path.Dir(file); !written[dir]; dir = path.Dir(dir) {
			written[dir] = true
			if access, known := index.Dirs[dir]; known {
				content = appendLine(content, dir, Entry{Method: directory, Access: access})
			}
		}
	}
	return disk.Publish(m.IndexFile(), content)
}

// LoadHeader reads only the index's first line.
func (m Mirror) LoadHeader() (Header, error) {
	file, err := os.Open(m.IndexFile())
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	first, err := bufio.NewReader(file).ReadBytes('\n')
	if err != nil {
		return Header{}, err
	}
	return record.Unmarshal[Header](first)
}
