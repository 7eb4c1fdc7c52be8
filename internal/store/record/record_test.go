package record

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cotenant/cotenant/internal/system/failure"
)

type sample struct {
	Name  string
	N     int
	Paths map[string][]string `json:",omitempty"`
}

func TestNamesThatAreNotUTF8SurviveARoundTrip(t *testing.T) {
	for _, name := range []string{"plain", "caf\xe9", "\ufffd", `\ufffd`, `\u0000`, "line\nbreak"} {
		want := sample{name, 1, map[string][]string{name: {name, "\xff"}}}
		line, err := Marshal(want)
		if err != nil || strings.Count(string(line), "\n") != 1 {
			t.Fatalf("got %q, %v", line, err)
		}
		if got, err := Unmarshal[sample](line); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v; want %#v", got, err, want)
		}
	}
}

func TestALogCutAtAnyByteKeepsItsWholeLinesAndTheNext(t *testing.T) {
	log := Log[sample]{filepath.Join(t.TempDir(), "log"), func(error) {}}
	values := []sample{{Name: "one"}, {Name: "two"}}
	whole, _ := marshalAll(values)
	for size := range len(whole) {
		if err := os.WriteFile(log.Path, whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := log.Append(sample{Name: "next"}); err != nil {
			t.Fatal(err)
		}
		want := append(slices.Clone(values[:strings.Count(string(whole[:size]), "}")]), sample{Name: "next"})
		if got := log.Read(1 << 20); !reflect.DeepEqual(got, want) {
			t.Fatalf("cut at %d: got %v, want %v", size, got, want)
		}
	}
}

func TestALineBeingWrittenIsNotDamage(t *testing.T) {
	log := Log[sample]{filepath.Join(t.TempDir(), "log"), func(err error) { t.Error(err) }}
	line, _ := Marshal(sample{Name: "one"})
	for size := range len(line) - 1 {
		if err := os.WriteFile(log.Path, slices.Concat(line, line[:size]), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := log.Read(1 << 20); len(got) != 1 {
			t.Errorf("cut at %d: got %v", size, got)
		}
	}
}

func TestANewerReleasesRecordsAreLeftAlone(t *testing.T) {
	const newer = `{"v":10,"Name":"future"}` + "\n"
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Change(path, func(error) {}, func(*sample) error { return nil }); !errors.Is(err, ErrNewer) || !failure.Is(err, failure.Corrupt) {
		t.Errorf("got %v", err)
	}
	err := Log[sample]{path, func(error) {}}.Rewrite(func([]sample) []sample { return nil })
	if content, _ := os.ReadFile(path); err != nil || string(content) != newer {
		t.Errorf("got %q, %v", content, err)
	}
}

const logVariable, nameVariable = "RECORD_TEST_LOG", "RECORD_TEST_NAME"

func TestMain(m *testing.M) {
	if path := os.Getenv(logVariable); path != "" {
		appendUntilKilled(Log[sample]{path, func(error) {}}, os.Getenv(nameVariable))
	}
	os.Exit(m.Run())
}

// appendUntilKilled prints a line for each append that succeeded.
func appendUntilKilled(log Log[sample], name string) {
	for n := range 1000 {
		_, err := log.Append(sample{Name: name, N: n})
		if fmt.Println(err); n%3 == 0 {
			_ = log.Rewrite(func(all []sample) []sample { return all })
		}
	}
	os.Exit(0)
}

func TestTenProcessesKilledMidWriteLoseNoAcknowledgedRecord(t *testing.T) {
	log := Log[sample]{filepath.Join(t.TempDir(), "log"), func(error) {}}
	acknowledged := make([]int, 10)
	var group sync.WaitGroup
	for i := range acknowledged {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), logVariable+"="+log.Path, fmt.Sprint(nameVariable, "=", i))
		output, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		group.Go(func() {
			for lines := bufio.NewScanner(output); lines.Scan() && lines.Text() == "<nil>"; {
				if acknowledged[i]++; acknowledged[i] == 20+3*i {
					_ = cmd.Process.Kill()
				}
			}
			_, _ = cmd.Process.Kill(), cmd.Wait()
		})
	}
	group.Wait()
	kept := map[string]int{}
	for _, value := range log.Read(1 << 30) {
		if value.N != kept[value.Name] {
			t.Fatalf("writer %s: record %d stands where %d should", value.Name, value.N, kept[value.Name])
		}
		kept[value.Name]++
	}
	for i, count := range acknowledged {
		if got := kept[fmt.Sprint(i)]; count < 20 || got < count {
			t.Errorf("writer %d: %d records are left of %d acknowledged", i, got, count)
		}
	}
}
