//go:build bench && unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

// pageRows start cotenant ui, and ask it what a browser would. The time includes starting the server.
func (l *lab) pageRows() []row {
	changed := sync.OnceValue(func() string {
		dir := l.repository(2000, 1)
		l.sh(dir, `for w in $(seq 10); do
			cotenant run --as w$w pkg0 pkg1 -- sh -c "find pkg* -name '*$((w - 1)).txt' | xargs sed -i '1s/^/w$w /'" 2>/dev/null; done`)
		return dir
	})
	dump := sync.OnceValue(func() string {
		dir := l.repository(100, 1)
		l.sh(dir, "seq 1000000 | sed 's/^/a line of the dump /' >dump")
		return dir
	})
	page := func(dir func() string, peer []string, requests ...string) func() (side, side) {
		return func() (side, side) {
			return side{dir: dir(), run: []string{"cotenant", "ui"}, client: func(p *pageClient) {
				for _, request := range requests {
					p.get(request)
				}
			}}, side{dir: dir(), run: peer}
		}
	}
	status := []string{"cotenant", "status", "--json"}
	return []row{
		{name: "the page's first view, 2000 changed files", beside: "`status`", limit: 3, sides: page(changed, status, "/", "/view")},
		{name: "the page up to a diff of one writer's 200 of them", beside: "`diff --all`", slow: true,
			sides: page(changed, shell("cotenant diff --all --writer w1"), "/view", "/work&writer=w1", "/diff&writer=w1&file="+file(0))},
		{name: "the page up to the end of a new file of a million lines", beside: "`git diff --no-index`", slow: true,
			sides: page(dump, shell("! git diff --no-index /dev/null dump >/dev/null"), "/view", "/diff&file=dump", "/diff&file=dump&page=2000")},
		{name: "the page idle for 30 s, 2000 changed files (use `-cpu`)", beside: "one `status`", slow: true, sides: func() (side, side) {
			return side{dir: changed(), run: []string{"cotenant", "ui"}, client: func(p *pageClient) {
				for version, end := "", time.Now().Add(30*time.Second); time.Now().Before(end); {
					var answer struct{ View *struct{ Version string } }
					if check(json.Unmarshal(p.get("/view&since="+version), &answer)); answer.View != nil {
						version = answer.View.Version
					}
				}
			}}, side{dir: changed(), run: status}
		}},
	}
}

// A pageClient asks a running cotenant ui.
type pageClient struct{ host, token string }

// get takes a path, and then any parameters after &.
func (p *pageClient) get(request string) []byte {
	path, query, _ := strings.Cut(request, "&")
	response, err := http.Get(p.host + path + "?" + p.token + "&" + query)
	check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if check(err); response.StatusCode != http.StatusOK || strings.HasPrefix(string(body), `{"problem"`) {
		check(fmt.Errorf("%s: %s", request, body))
	}
	return body
}

// measureServer is measure for a side whose program runs until its client is done.
func (l *lab) measureServer(s side) (time.Duration, int64) {
	cmd := l.command(s.dir, s.run...)
	output, err := cmd.StdoutPipe()
	began := time.Now()
	check(errors.Join(err, cmd.Start()))
	defer func() { _ = cmd.Process.Kill() }() // if the client fails
	address, err := bufio.NewReader(output).ReadString('\n')
	check(err)
	host, token, _ := strings.Cut(strings.TrimSpace(address), "/?")
	s.client(&pageClient{host, token})
	took := time.Since(began)
	check(errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()))
	return cost(cmd, took)
}
