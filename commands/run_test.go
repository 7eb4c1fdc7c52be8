package commands_test

import (
	"context"
	"io"
	"os"
	"testing"

	"github.com/cotenant/cotenant/commands"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

func TestEndingTheContextStopsAWrappedCommandAndKeepsItsRecord(t *testing.T) {
	d := testkit.Repo(t)
	ctx, cancel := context.WithCancel(t.Context())
	output, input := io.Pipe()
	go func() {
		_, _ = output.Read(make([]byte, 100)) // the command has written
		cancel()
	}()
	args := []string{"run", "-C", d.Path, "--as", "ann", "a", "--", "sh", "-c", "echo x >>a; echo; exec sleep 100000"}
	if status, err := commands.RunContext(ctx, args, nil, input, t.Output()); status != 143 {
		t.Fatalf("got %d, %v", status, err)
	}
	tree, err := provenance.Status(t.Context(), provenance.Caller{Dir: d.Path, Writer: "ann"})
	if err != nil || len(tree.Paths) != 1 || tree.Paths[0].Owner != provenance.You {
		t.Errorf("got %+v, %v", tree, err)
	}
}
