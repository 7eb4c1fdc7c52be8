package journal

import (
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// Most questions are about the writers of the last day. Each of those has an empty file in the folder "recent", so that
// the writers who have come and gone cost nothing.

const (
	recentFor = 25 * time.Hour
	// allListed, in that folder, says that no recent writer is missing from it.
	allListed = "all"
)

func (j *Journal) recentFile(writerFile string) string {
	return filepath.Join(j.dir, "recent", filepath.Base(writerFile))
}

func isRecent(writerFile string) bool {
	info, err := os.Stat(writerFile)
	return err == nil && time.Since(info.ModTime()) < recentFor
}

// noteRecent must follow the touch of a writer's file. The first call lists the writers that came before the folder.
func (j *Journal) noteRecent(writerFile string) error {
	if disk.Exists(j.recentFile(writerFile)) && disk.Exists(j.recentFile(allListed)) {
		return nil
	}
	files := []string{writerFile}
	if !disk.Exists(j.recentFile(allListed)) {
		files = j.allWriterFiles()
	}
	for _, file := range files {
		if isRecent(file) {
			if err := disk.EnsureState(j.recentFile(file)); err != nil {
				return err
			}
		}
	}
	return disk.EnsureState(j.recentFile(allListed))
}

func (j *Journal) allWriterFiles() []string {
	return record.Files(filepath.Join(j.dir, "writers"), ".json")
}

// writerFilesSince lists at least the files of the writers that have left evidence since a time.
func (j *Journal) writerFilesSince(since time.Time) (files []string) {
	if time.Since(since) >= recentFor || !disk.Exists(j.recentFile(allListed)) {
		return j.allWriterFiles()
	}
	for _, mark := range record.Files(filepath.Join(j.dir, "recent"), ".json") {
		file := filepath.Join(j.dir, "writers", filepath.Base(mark))
		if !isRecent(file) {
			if os.Remove(mark) != nil || !isRecent(file) { // the writer may have come back just now
				continue
			}
			_ = disk.EnsureState(mark) // or its next command does
		}
		files = append(files, file)
	}
	return files
}
