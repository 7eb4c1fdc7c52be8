package lockfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/cotenant/cotenant/lockfile"
)

func ExampleUpdate() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	counter := filepath.Join(dir, "counter")

	var writers sync.WaitGroup
	for range 10 {
		writers.Go(func() {
			err := lockfile.Update(context.Background(), counter, func(old []byte) ([]byte, error) {
				count, _ := strconv.Atoi(string(old)) // a missing file reads as nil
				return []byte(strconv.Itoa(count + 1)), nil
			})
			if err != nil {
				fmt.Println(err)
			}
		})
	}
	writers.Wait()

	content, err := os.ReadFile(counter)
	fmt.Println(string(content), err)
	// Output: 10 <nil>
}

func ExampleAppend() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	log := filepath.Join(dir, "log.md")

	for _, entry := range []string{"started", "finished"} {
		if err := lockfile.Append(context.Background(), log, []byte(entry)); err != nil {
			fmt.Println(err)
		}
	}

	content, _ := os.ReadFile(log)
	fmt.Print(string(content))
	// Output:
	// started
	// finished
}

func ExampleAcquire() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "deploy.lock")

	lock, err := lockfile.Acquire(context.Background(), path)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer lock.Release()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	var held *lockfile.HeldError
	if _, err := lockfile.Acquire(ctx, path); errors.As(err, &held) {
		fmt.Println(filepath.Base(held.Path), "is held")
	}
	// Output: deploy.lock is held
}

func ExampleGate() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	gate := lockfile.Gate{Path: filepath.Join(dir, "nightly"), Every: 24 * time.Hour}

	for _, succeeds := range []bool{false, true, true} {
		pass, err := gate.Enter(context.Background())
		var notDue *lockfile.NotDueError
		switch {
		case errors.As(err, &notDue):
			fmt.Println("not due")
		case err != nil:
			fmt.Println(err)
		case succeeds:
			fmt.Println("ran:", pass.Done())
		default:
			fmt.Println("failed, so still due:", pass.Fail())
		}
	}
	// Output:
	// failed, so still due: <nil>
	// ran: <nil>
	// not due
}
