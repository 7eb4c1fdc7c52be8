package private

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// Each slot has a file with its size, so keeping all trees within try.max_mib walks none but the caller's.

func (s slot) size() int64 {
	stored, _ := os.ReadFile(s.file("size"))
	size, _ := strconv.ParseInt(string(stored), 10, 64)
	return size
}

func (s slot) noteSize(size int64) {
	_ = disk.Publish(s.file("size"), strconv.AppendInt(nil, size, 10)) // else the next use measures it
}

// measure walks the tree, if it may have grown and the walk is short beside what else this use cost.
func (t *Tree) measure() {
	const longUse, longAgo = 10 * time.Second, 10 * time.Minute
	last, err := os.Stat(t.slot.file("size"))
	brief := time.Since(t.taken) < longUse
	if err == nil && !t.isNew && brief && time.Since(last.ModTime()) < longAgo {
		return
	}
	var size int64
	counted := map[string]bool{}
	if t.isNew && brief && t.top != nil { // its copies have just been counted
		size = t.copiedSize
		for _, file := range t.top.state.Placed {
			counted[t.Repo().Abs(file)] = !t.top.isPrepared(file)
		}
	}
	_ = filepath.WalkDir(string(t.slot), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read is not counted
		case counted[name] && entry.IsDir():
			return fs.SkipDir
		case !counted[name] && entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	t.slot.noteSize(size)
}

func (t *Tree) limit() int64 { return int64(t.w.Config.Try.MaxMiB) << 20 }

// makeRoom removes unused trees for one that has grown.
func (t *Tree) makeRoom() {
	if t.copiedSize > t.slot.size() {
		t.slot.noteSize(t.copiedSize)
	}
	t.evict(t.limit())
}

// trim brings all trees back within the limit after the caller's is released.
func (t *Tree) trim() {
	if size := t.slot.size(); size > t.limit() {
		t.w.Console.Note("the private tree takes %d MiB, so it is not kept; to reuse it, raise try.max_mib in %s",
			size>>20+1, config.FileName)
		_, _ = removeSlots(filepath.Dir(string(t.slot)), func(s slot) bool { return s == t.slot }) // else evict does
	}
	t.evict(t.limit())
}

// evict removes trees of any repository, the longest unused first, until all together are within a limit.
// It leaves those that are in use, and returns how many went.
func (t *Tree) evict(limit int64) (removed int) {
	pools, _ := allPools() // without a cache there are none
	var slots []slot
	var total int64
	for _, pool := range record.Files(pools, "") {
		for _, s := range slotsIn(pool) {
			slots, total = append(slots, s), total+s.size()
		}
	}
	if total <= limit {
		return 0
	}
	slices.SortFunc(slots, func(a, b slot) int { return a.lastUsed().Compare(b.lastUsed()) })
	for _, old := range slots {
		size := old.size()
		count, err := removeSlots(filepath.Dir(string(old)), func(s slot) bool { return s == old })
		if err != nil {
			t.w.Console.Warn("cannot remove an old private tree: %v", err)
		}
		if removed, total = removed+count, total-size*int64(count); total <= limit {
			break
		}
	}
	return removed
}
