package vanished

import (
	"hash/crc32"
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

func TestAnEntryComesBackOnceWhetherOrNotTheCopyHasIt(t *testing.T) {
	const head, entry = "# log\n", "done\n"
	file := func(text string) snapshot.File { return snapshot.NewFile([]byte(text), git.ModeFile) }
	appended := journal.Event{Kind: journal.Append, Note: "done", Entry: journal.Entry{
		Offset: int64(len(head)), Length: int64(len(entry)), Summed: int64(len(entry)), CRC: crc32.ChecksumIEEE([]byte(entry)),
	}}
	for _, copied := range []string{head, head + entry} {
		got, uncopied := withAppends(entriesOf([]journal.Event{appended}, file(copied), nil), file(copied), file(head), file(head))
		if string(got.Content) != head+entry || uncopied {
			t.Errorf("from the copy %q: got %q, uncopied %v", copied, got.Content, uncopied)
		}
	}
}
