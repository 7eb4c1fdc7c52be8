package replica

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A stamp is a hash of a file's stat data. The zero stamp matches no file.
type stamp uint64

func (s stamp) with(values ...uint64) stamp {
	for _, value := range values {
		s = (s ^ stamp(value)) * 0x9e3779b97f4a7c15
		s ^= s >> 29
	}
	return s | 1
}

func stampOf(info fs.FileInfo) stamp {
	f := disk.FingerprintOf(info)
	return stamp(0).with(uint64(f.Size), uint64(f.Modified), uint64(f.Changed), f.Inode, uint64(info.Mode()))
}

// settledStamp is stampOf, or zero if the file is so new that another write might leave its stamp as it is.
func settledStamp(info fs.FileInfo) stamp {
	if f := disk.FingerprintOf(info); time.Since(f.Written()).Abs() <= f.Tick() {
		return 0
	}
	return stampOf(info)
}

// A kind is what was made for an entry.
type kind uint8

const (
	nothing kind = iota
	file
	database // a file with the companions that SQLite keeps beside it
	symlink
	directory
)

// A node is one entry of an original, as it was when it was last copied.
type node struct {
	name      string
	kind      kind
	from, to  stamp
	children  []node // in order of name
	live      *live  // not stored
	checkedBy *walk  // has made or checked the copy, so its later passes look only at the original; not stored
}

// A Manifest describes the copies that a Copier has made. The zero value describes none.
type Manifest struct {
	roots map[string]*node
	key   string
	dirty atomic.Bool
}

func (m *Manifest) node(root string) *node {
	if m.roots == nil {
		m.roots = map[string]*node{}
	}
	if m.roots[root] == nil {
		m.roots[root] = &node{name: root}
	}
	return m.roots[root]
}

// Has reports whether a root has been copied before.
func (m *Manifest) Has(root string) bool { return m.roots[root] != nil }

// Keep forgets every root but the wanted ones.
func (m *Manifest) Keep(wanted func(root string) bool) {
	before := len(m.roots)
	maps.DeleteFunc(m.roots, func(root string, _ *node) bool { return !wanted(root) })
	if len(m.roots) < before {
		m.dirty.Store(true)
	}
}

// checksum covers the format's version and the key too, so that a change to either reads as damage.
func (m *Manifest) checksum(body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte("1 "+m.key)), crc32.IEEETable, body)
}

// Load reads a manifest. It is empty if the file is missing or damaged, or was saved under another key.
// key must change whenever a Copier would give other results.
func Load(name, key string) *Manifest {
	m := &Manifest{key: key, roots: map[string]*node{}}
	content, _ := os.ReadFile(name)
	if len(content) < 4 || binary.LittleEndian.Uint32(content) != m.checksum(content[4:]) {
		return m
	}
	for body := (decoder{content[4:], string(content[4:])}); len(body.rest) > 0; {
		root := &node{}
		body.read(root)
		m.roots[root.name] = root
	}
	return m
}

// Save writes the manifest, if it has changed.
func (m *Manifest) Save(name string) error {
	if !m.dirty.Swap(false) {
		return nil
	}
	content := make([]byte, 4)
	for _, root := range slices.Sorted(maps.Keys(m.roots)) {
		content = m.roots[root].appendTo(content)
	}
	binary.LittleEndian.PutUint32(content, m.checksum(content[4:]))
	return disk.Publish(name, content)
}

func (n *node) appendTo(out []byte) []byte {
	for _, number := range []uint64{uint64(n.kind), uint64(n.from), uint64(n.to), uint64(len(n.children))} {
		out = binary.AppendUvarint(out, number)
	}
	out = append(binary.AppendUvarint(out, uint64(len(n.name))), n.name...)
	for i := range n.children {
		out = n.children[i].appendTo(out)
	}
	return out
}

// A decoder reads what appendTo wrote. The names are cut from one string, which spares an allocation for each.
type decoder struct {
	rest []byte
	all  string
}

func (d *decoder) number() uint64 {
	number, length := binary.Uvarint(d.rest)
	d.rest = d.rest[length:]
	return number
}

func (d *decoder) read(n *node) {
	n.kind, n.from, n.to = kind(d.number()), stamp(d.number()), stamp(d.number())
	n.children = make([]node, d.number())
	length := d.number()
	n.name, d.rest = d.all[len(d.all)-len(d.rest):][:length], d.rest[length:]
	for i := range n.children {
		d.read(&n.children[i])
	}
}
