package workspace_test

import (
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

func TestAWriterIsFoundByAnyUniquePartOfItsName(t *testing.T) {
	w := inprocess.Open(testkit.Repo(t), "person")
	for _, name := range []string{"ann", "joanna", "claude-s1", "claude-s1/helper", "claude-s2"} {
		_, err := w.Journal.Touch(name, nil)
		inprocess.Must(t, err)
	}
	for _, row := range []struct{ typed, preferred, want, problem string }{
		{typed: "ann", preferred: "joanna", want: "ann"},
		{typed: "jo", want: "joanna"},
		{typed: "s1", want: "claude-s1"},
		{typed: "help", want: "claude-s1/helper"},
		{typed: "pers", want: "person"},
		{typed: "claude", preferred: "claude-s2", want: "claude-s2"},
		{typed: "claude", problem: "part of 2 writers' names"},
		{typed: "zed", problem: "no writer called"},
		{typed: "", problem: "no writer called"},
	} {
		got, err := w.FindWriter(t.Context(), row.typed, strings.Fields(row.preferred)...)
		explained := err == nil
		if row.problem != "" {
			explained = err != nil && strings.Contains(err.Error(), row.problem)
		}
		if got != row.want || !explained {
			t.Errorf("%+v: got %q, %v", row, got, err)
		}
	}
}
