package snapshot

import (
	"bytes"
	"sync"
)

// A memory holds the small contents that a command has read, as it may replay a long history several times.
type memory struct {
	mutex    sync.Mutex
	contents map[string][]byte // by id
	size     int
}

func (m *memory) recall(id string) ([]byte, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	content, known := m.contents[id]
	return bytes.Clone(content), known
}

func (m *memory) remember(id string, content []byte) {
	const largest, inAll = 128 << 10, 16 << 20
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(content) > largest || m.size+len(content) > inAll {
		return
	}
	if m.contents == nil {
		m.contents = map[string][]byte{}
	}
	m.contents[id], m.size = bytes.Clone(content), m.size+len(content)
}
