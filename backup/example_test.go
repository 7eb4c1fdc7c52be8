package backup_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/backup"
)

func ExampleRing() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	ring := backup.Ring{Base: filepath.Join(dir, "settings.json"), Generations: 3, Spacing: 5 * time.Minute}

	// Save the old content before each replace. A burst of them keeps only the first.
	for _, old := range []string{"good", "bad", "worse"} {
		if _, err := ring.Save(context.Background(), []byte(old), 0o600); err != nil {
			fmt.Println(err)
		}
	}

	for _, generation := range ring.List() {
		content, _ := os.ReadFile(generation.Path)
		fmt.Println(filepath.Base(generation.Path), string(content))
	}
	// Output: settings.json.bak good
}

func ExampleEnvelope() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	envelope := backup.Envelope{Path: filepath.Join(dir, "state"), Schema: "example.index", Version: 1, BoundTo: "project A"}

	if err := envelope.Save(context.Background(), backup.Parts{"words": []byte("a b"), "counts": []byte("1 2")}); err != nil {
		fmt.Println(err)
	}
	parts, err := envelope.Load()
	fmt.Println(string(parts["words"]), err)

	envelope.BoundTo = "project B"
	_, err = envelope.Load()
	fmt.Println(errors.Is(err, backup.ErrBoundElsewhere))
	// Output:
	// a b <nil>
	// true
}
