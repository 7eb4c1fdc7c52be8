package journal

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// Access returns the permissions and owners that a file or a directory has been seen with, oldest first.
func (j *Journal) Access(path string) []disk.Access { return j.access.Get(record.Name(path)) }

// NoteAccess remembers the permissions and owners of some paths, if they differ from those on record.
func (j *Journal) NoteAccess(seen map[string]disk.Access) error {
	var news []record.Keyed[disk.Access]
	for path, access := range seen {
		name := record.Name(path)
		if known := j.access.Get(name); len(known) == 0 || known[len(known)-1] != access {
			news = append(news, record.Keyed[disk.Access]{Key: name, Record: access})
		}
	}
	_, err := j.access.Add(news, nil)
	return err
}

// KeepAccess keeps only the latest access of each of some paths, and forgets all other paths.
func (j *Journal) KeepAccess(paths []string) error {
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[record.Name(path)] = true
	}
	return j.access.Rewrite(func(all []record.Keyed[disk.Access]) []record.Keyed[disk.Access] {
		seen := map[record.Keyed[disk.Access]]bool{}
		slices.Reverse(all)
		all = slices.DeleteFunc(all, func(one record.Keyed[disk.Access]) bool {
			repeated := seen[one]
			seen[one] = true
			return repeated || !wanted[one.Key]
		})
		slices.Reverse(all)
		return all
	})
}
