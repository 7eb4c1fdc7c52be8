package provenance_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/provenance"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "provenance-")
	check(err)
	defer os.RemoveAll(home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") {
			check(os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{"HOME": home, "TMPDIR": home, "GIT_CONFIG_NOSYSTEM": "1"} {
		check(os.Setenv(name, value))
	}
	m.Run()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// sharedTree returns a repository in which bob has written plan.md, and somebody unseen notes.txt.
func sharedTree() string {
	dir, err := os.MkdirTemp("", "tree-")
	check(err)
	check(exec.Command("git", "init", "-q", dir).Run())
	bob := provenance.Caller{Dir: dir, Writer: "bob"}
	_, err = provenance.Run(context.Background(), bob, []string{"plan.md"}, exec.Command("sh", "-c", "echo step one > plan.md"))
	check(err)
	check(os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("a thought\n"), 0o644))
	return dir
}

func ExampleStatus() {
	ann := provenance.Caller{Dir: sharedTree(), Writer: "ann"}

	tree, err := provenance.Status(context.Background(), ann)
	check(err)
	for _, verdict := range tree.Paths {
		fmt.Println(verdict.Path, verdict.Owner, verdict.Writers, verdict.Advice)
	}
	// Output:
	// notes.txt unknown [] leave
	// plan.md other [bob] leave
}

func ExampleWho() {
	ann := provenance.Caller{Dir: sharedTree(), Writer: "ann"}

	answer, err := provenance.Who(context.Background(), ann, []string{"plan.md"}, provenance.WhoOptions{Lines: true})
	check(err)
	verdict := answer.Paths[0]
	fmt.Println(verdict.Confidence, "-", verdict.Next)
	for _, line := range verdict.Lines {
		fmt.Println(line.Number, line.Writers, line.Text)
	}
	// Output:
	// certain - leave it to bob
	// 1 [bob] step one
}

func ExampleRun() {
	ann := provenance.Caller{Dir: sharedTree(), Writer: "ann"}

	script := exec.Command("sh", "-c", "echo 1 > report.txt; echo 2 > stray.txt")
	changes, err := provenance.Run(context.Background(), ann, []string{"report.txt"}, script)
	check(err)
	for _, change := range changes {
		fmt.Println(change.Path, change.Writers, change.Confidence)
	}
	// Output:
	// report.txt [ann] certain
	// stray.txt [ann] likely
}

func ExampleAdopt() {
	ann := provenance.Caller{Dir: sharedTree(), Writer: "ann"}

	fmt.Println(provenance.Adopt(context.Background(), ann, provenance.AdoptOptions{Paths: []string{"notes.txt"}}))
	fmt.Println(provenance.Adopt(context.Background(), ann, provenance.AdoptOptions{Paths: []string{"plan.md"}}))
	// Output:
	// [notes.txt] <nil>
	// [] plan.md holds work by bob, who is still active; nothing was adopted
}

func ExampleLog() {
	ann := provenance.Caller{Dir: sharedTree(), Writer: "ann"}

	timeline, err := provenance.Log(context.Background(), ann, provenance.LogOptions{Paths: []string{"plan.md"}})
	check(err)
	for _, event := range timeline.Events {
		fmt.Println(event.Writer, event.Kind, event.Path)
	}
	// Output: bob run plan.md
}

func ExampleWait() {
	ann := provenance.Caller{Dir: sharedTree(), Writer: "ann", Timeout: time.Minute}

	check(provenance.Wait(context.Background(), ann, []string{"plan.md"}, 50*time.Millisecond))
	fmt.Println("nobody is writing plan.md")
	// Output: nobody is writing plan.md
}
