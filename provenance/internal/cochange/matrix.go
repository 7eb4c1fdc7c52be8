// Package cochange learns which files change together.
package cochange

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
)

// giant is the number of files past which a commit or turn says nothing about any pair of them.
const giant = 30

// A matrix counts how often each pair of paths changed together. Its diagonal counts each path's changes.
type matrix struct {
	paths  []string
	index  map[string]uint32
	counts map[[2]uint32]uint32 // the smaller index first
}

func newMatrix() *matrix {
	return &matrix{index: map[string]uint32{}, counts: map[[2]uint32]uint32{}}
}

func (m *matrix) intern(path string) uint32 {
	id, known := m.index[path]
	if !known {
		id = uint32(len(m.paths))
		m.index[path], m.paths = id, append(m.paths, path)
	}
	return id
}

func (m *matrix) learn(paths []string) {
	if len(paths) > giant {
		return
	}
	ids := make([]uint32, len(paths))
	for i, path := range paths {
		ids[i] = m.intern(path)
		for _, other := range ids[:i+1] {
			m.counts[[2]uint32{min(other, ids[i]), max(other, ids[i])}]++
		}
	}
}

// addRow adds to row how often each path changed together with path, including path itself.
func (m *matrix) addRow(path string, row map[string]int) {
	id, known := m.index[path]
	if !known {
		return
	}
	for pair, count := range m.counts {
		if pair[0] == id {
			row[m.paths[pair[1]]] += int(count)
		} else if pair[1] == id {
			row[m.paths[pair[0]]] += int(count)
		}
	}
}

// encode writes the paths, each ended by NUL, then a NUL, then a varint triple for each count.
// Paths were learnt oldest commit first, so equal histories give equal bytes.
func (m *matrix) encode() []byte {
	var out []byte
	for _, path := range m.paths {
		out = append(append(out, path...), 0)
	}
	out = append(out, 0)
	pairs := slices.SortedFunc(maps.Keys(m.counts), func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) })
	for _, pair := range pairs {
		for _, n := range [3]uint32{pair[0], pair[1], m.counts[pair]} {
			out = binary.AppendUvarint(out, uint64(n))
		}
	}
	return out
}

func decodeMatrix(data []byte) (*matrix, bool) {
	m := newMatrix()
	for {
		path, rest, ended := bytes.Cut(data, []byte{0})
		if !ended {
			return nil, false
		}
		data = rest
		if len(path) == 0 {
			break
		}
		m.intern(string(path))
	}
	for len(data) > 0 {
		var triple [3]uint32
		for i := range triple {
			n, size := binary.Uvarint(data)
			namesNoPath := i < 2 && n >= uint64(len(m.paths))
			if size <= 0 || namesNoPath {
				return nil, false
			}
			triple[i], data = uint32(n), data[size:]
		}
		m.counts[[2]uint32{triple[0], triple[1]}] = triple[2]
	}
	return m, true
}
