package record

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Buckets hold records about very many things in 256 logs, where a file for each would cost too much to make.
// Each record has a key that Name made, and the key's first two digits choose its log.
type Buckets[T any] struct {
	Dir     string
	Damaged func(error)
	read    sync.Map // of bucketLines, by file
}

// A Keyed is one line of a bucket.
type Keyed[T any] struct {
	Key    string `json:"key"`
	Record T      `json:"record"`
}

// bucketLines is a bucket as it was last read, not yet decoded.
type bucketLines struct {
	info  fs.FileInfo
	byKey map[string][]byte
}

func (b *Buckets[T]) log(key string) Log[Keyed[T]] {
	return Log[Keyed[T]]{Path: filepath.Join(b.Dir, key[:2]+".jsonl"), Damaged: b.Damaged}
}

func (b *Buckets[T]) lines(file string) map[string][]byte {
	info, err := os.Stat(file)
	if err != nil || info.Size() == 0 {
		return nil
	}
	known, found := b.read.Load(file)
	if found && disk.FingerprintOf(known.(bucketLines).info) == disk.FingerprintOf(info) {
		return known.(bucketLines).byKey
	}
	content, err := disk.ReadFile(file)
	if err != nil && !disk.Absent(err) {
		b.Damaged(err)
	}
	byKey := map[string][]byte{}
	for line := range bytes.Lines(content) {
		_, rest, _ := bytes.Cut(line, []byte(`"key":"`))
		if key, _, found := bytes.Cut(rest, []byte(`"`)); found && len(key) > 2 {
			byKey[string(key)] = append(byKey[string(key)], line...)
		}
	}
	b.read.Store(file, bucketLines{info, byKey})
	return byKey
}

func (b *Buckets[T]) decode(key string, lines []byte) []T {
	if lines == nil {
		return nil
	}
	keyed, _ := b.log(key).decode(lines, nil)
	records := make([]T, len(keyed))
	for i := range keyed {
		records[i] = keyed[i].Record
	}
	return records
}

// Get returns a key's records, oldest first.
func (b *Buckets[T]) Get(key string) []T { return b.decode(key, b.lines(b.log(key).Path)[key]) }

// Has reports whether a key has records.
func (b *Buckets[T]) Has(key string) bool { return b.lines(b.log(key).Path)[key] != nil }

// Await is Get, after any Add that is under way.
func (b *Buckets[T]) Await(key string) ([]T, error) {
	if !disk.Exists(b.log(key).Path) {
		return nil, nil
	}
	held, err := b.log(key).Hold()
	if err != nil {
		return nil, err
	}
	defer held.Release()
	return b.Get(key), nil
}

// Keys lists the keys that have records.
func (b *Buckets[T]) Keys() []string {
	var keys []string
	for _, file := range Files(b.Dir, ".jsonl") {
		keys = slices.AppendSeq(keys, maps.Keys(b.lines(file)))
	}
	return keys
}

// Add appends the records that admit accepts, and returns the files written. admit may be nil.
// admit gets a record's index and the earlier records of the same key. It runs under the lock of that key's bucket,
// and may run for several buckets at once.
func (b *Buckets[T]) Add(all []Keyed[T], admit func(i int, earlier []T) bool) ([]string, error) {
	byBucket := map[string][]int{}
	for i, one := range all {
		byBucket[one.Key[:2]] = append(byBucket[one.Key[:2]], i)
	}
	buckets := slices.Collect(maps.Keys(byBucket))
	files, errs := make([]string, len(buckets)), make([]error, len(buckets))
	lists.InParallel(len(buckets), func(n int) {
		log := b.log(buckets[n])
		held, err := log.Hold()
		if files[n], errs[n] = log.Path, err; err != nil {
			return
		}
		defer held.Release()
		earlier := b.lines(log.Path)
		admitted := make([]Keyed[T], 0, len(byBucket[buckets[n]]))
		for _, i := range byBucket[buckets[n]] {
			if admit == nil || admit(i, b.decode(all[i].Key, earlier[all[i].Key])) {
				admitted = append(admitted, all[i])
			}
		}
		_, errs[n] = held.Append(admitted...)
	})
	return files, cmp.Or(errs...)
}

// Rewrite replaces each bucket's records.
func (b *Buckets[T]) Rewrite(edit func([]Keyed[T]) []Keyed[T]) error {
	for _, file := range Files(b.Dir, ".jsonl") {
		if err := b.log(filepath.Base(file)).Rewrite(edit); err != nil {
			return err
		}
	}
	return nil
}
