package staging_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/cotenant/cotenant/staging"
)

func ExampleCommit() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	setup := exec.Command("sh", "-ec", `git init -q -b main
		git config user.name Ann; git config user.email ann@example.com
		echo mine >notes.txt
		echo theirs >draft.txt; git add draft.txt`)
	setup.Dir = dir
	if err := setup.Run(); err != nil {
		log.Panic(err)
	}

	// Somebody else has staged draft.txt. It stays staged, and out of the commit.
	ann := staging.Caller{Dir: dir, Writer: "ann"}
	made, err := staging.Commit(context.Background(), ann, staging.CommitOptions{Message: "Add notes", Paths: []string{"notes.txt"}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(made.Writer, "committed", made.Paths, "on", made.Branch)
	// Output: ann committed [notes.txt] on main
}
