package document_test

import (
	"slices"
	"testing"

	"github.com/cotenant/cotenant/internal/content/document"
)

func TestOnlyAHeaderBeginsATable(t *testing.T) {
	const content = "\ufeff[ \"a,b\" ] # c\r\ns = '''\r\n[text]\r\n'''\r\nrows = [\r\n[1]\r\n]\r\n  k = 1\r\n[[b]]\r\nk = 1"
	var lines []string
	tables := map[string]int{}
	for entry := range document.TOMLEntries([]byte(content)) {
		lines = append(lines, entry.Line)
		tables[entry.Table]++
	}
	if want := []string{"", "s = '''", "rows = [", "k = 1", "", "k = 1"}; !slices.Equal(lines, want) || len(tables) != 2 {
		t.Errorf("got %q in the tables %v", lines, tables)
	}
}
