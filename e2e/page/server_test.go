package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestTheServerAnswersOnlyReadsWithItsTokenAndHost(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	s := serve(t, d)
	token, port := "?"+s.address.RawQuery, s.address.Port()
	files := "/page/" + s.address.Query().Get("token")
	for _, test := range []struct {
		method, path, host string
		want               int
	}{
		{"GET", "/" + token, "", 200}, {"GET", "/view" + token, "localhost:" + port, 200}, {"GET", files + "/main.js", "", 200},
		{"GET", "/", "", 403}, {"GET", "/view", "", 403}, {"GET", "/view?token=", "", 403}, {"GET", "/view" + token + "x", "", 403},
		{"GET", "/diff?file=a", "", 403}, {"GET", "/work?writer=a", "", 403}, {"GET", "/activity", "", 403}, {"GET", "/page/x/index.html", "", 403},
		{"GET", "/view" + token, "example.com:" + port, 403}, {"POST", "/view" + token, "", 405}, {"GET", "/a" + token, "", 404}, {"GET", files + "/../server.go", "", 404},
	} {
		request, _ := http.NewRequest(test.method, "http://"+s.address.Host+test.path, nil)
		request.Host = test.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != test.want {
			t.Errorf("%+v: got %d", test, response.StatusCode)
		}
	}
	for _, path := range []string{"../home/.gitconfig", ".git/config", "a"} {
		if answer := get[diffAnswer](s, "/diff", "&file="+path); len(answer.Rows) > 0 {
			t.Errorf("%s is no change, and has the rows %v", path, answer.Rows)
		}
	}
	d.Try("cotenant ui --port "+port).Exits(1).Says("cannot serve", "free port")
	d.Try("cotenant ui --port 70000").Exits(2)
	d.In("../home").Try("cotenant ui").Exits(1).Says("not a git repository")
	s.stop()
}

type diffAnswer struct {
	Problem string
	Starts  []int
	Rows    []struct{ Parts []string }
}

type listing struct{ Files []struct{ ID string } }

type viewAnswer struct {
	Trouble string
	View    struct {
		listing
		Writers []struct{ Name string }
	}
}

// readAll returns all that the server has to say.
func readAll(s server) string {
	var all strings.Builder
	read := func(path, query string) { all.Write(get[json.RawMessage](s, path, query)) }
	view := get[viewAnswer](s, "/view", "").View
	read("/view", "")
	read("/activity", "")
	for _, file := range view.Files {
		read("/diff", "&file="+file.ID)
	}
	for _, writer := range view.Writers {
		read("/work", "&writer="+writer.Name)
		for _, file := range get[listing](s, "/work", "&writer="+writer.Name).Files {
			read("/diff", "&writer="+writer.Name+"&file="+file.ID)
		}
	}
	return all.String()
}

func TestLookingRecordsNothingAndQuotesNoIgnoredFile(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo KEY=hunter1 >old.env; git add .; git commit -qm env; echo '*.env' >.git/info/exclude")
	d.Edit("ann", "old.env", "echo KEY=hunter2 >old.env")
	d.Edit("bob", "old.env", "echo KEY=hunter3 >old.env")
	d.Sh("git rm -qf --cached old.env; cotenant append --as ann new.env KEY=hunter4")
	gone := prompt(d, "claude", "gone", "Work")
	gone.run("cotenant branch topic; echo one >>a; cotenant commit -m one a")
	gone.run("echo shown >>a; echo new >c")
	gone.send("PreToolUse", shellCall("echo unsettled >>b"))
	d.Sh("echo unsettled >>b")
	// git dates an object anew when it makes the same one again.
	const stored = "find .git ../tmp -type f -printf '%p %s\\n' ! -path '.git/objects/*' -printf '%p %T@\\n' | sort"
	d.Sh("cotenant status; " + stored + " >../before")

	s := serve(t, d)
	if all := readAll(s); strings.Contains(all, "hunter") || !strings.Contains(all, "shown") || strings.Contains(all, `"problem"`) {
		t.Errorf("the server said: %s", all)
	}
	s.stop()
	d.Sh(stored + " | diff ../before -")
}

func TestFilesThatComeAndGoFailNoRequest(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo steady >z")
	churn := d.Command("sh", "-c", "while :; do for i in 1 2 3 4 5 6; do echo x >t$i; done; sleep 0.02; rm t?; done")
	if err := churn.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = churn.Process.Kill(); _ = churn.Wait() }()
	for range 4 {
		s := serve(t, d)
		answer := get[viewAnswer](s, "/view", "")
		for _, file := range answer.View.Files {
			get[diffAnswer](s, "/diff", "&file="+file.ID)
		}
		if steady := get[diffAnswer](s, "/diff", "&file=z"); answer.Trouble != "" || !strings.Contains(fmt.Sprint(steady.Rows), "steady") {
			t.Fatalf("%+v\n%+v", answer, steady)
		}
		s.stop()
	}
}

// peakMemory returns the most megabytes that a server has held.
func peakMemory(s server) (megabytes int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if err != nil {
		s.t.Skip("this system does not tell a process's peak memory")
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &megabytes); err != nil {
		s.t.Fatal(err)
	}
	return megabytes >> 10
}
