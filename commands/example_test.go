package commands_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/cotenant/cotenant/commands"
	"github.com/cotenant/cotenant/refusal"
)

func ExampleRunContext() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	setup := exec.Command("sh", "-ec", "git init -q; echo one >notes.txt; echo two >draft.txt")
	setup.Dir = dir
	if err := setup.Run(); err != nil {
		log.Panic(err)
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	status, err := commands.RunContext(ctx, []string{"add", "-C", dir, "."}, nil, io.Discard, io.Discard)
	var refused *refusal.Error
	if errors.As(err, &refused) {
		fmt.Println(status, refused.Files)
		fmt.Println(refused.Hints[0])
	}
	// Output:
	// 3 [draft.txt notes.txt]
	// add the files that you mean by name: cotenant add FILE...
}
