// Package ui serves one read-only page of a working tree. It shows what the commands print with --json.
package ui

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
)

//go:embed page
var pageFiles embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A Server is listening on the loopback address.
type Server struct {
	URL string `json:"url"`

	listener net.Listener
	port     string
	token    string
	caller   provenance.Caller
	watcher  *watcher
	reviews  *reviews
}

// Listen opens a port, or any free one for 0.
func Listen(ctx context.Context, caller provenance.Caller, port int) (*Server, error) {
	w, err := workspace.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, failure.New(failure.General, "cannot serve the page: %w", err).
			Fix("let cotenant pick a free port: cotenant ui")
	}
	caller.Dir, caller.Messages = w.Repo.Root, nil
	s := &Server{
		listener: listener, token: rand.Text(), caller: caller, watcher: newWatcher(caller), reviews: &reviews{caller: caller},
	}
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	s.URL = fmt.Sprintf("http://127.0.0.1:%s/?token=%s", s.port, s.token)
	return s, nil
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { s.watcher.run(ctx) })
	defer func() { stop(); watching.Wait(); s.reviews.close() }() // so that their temporary files go
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	header := out.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", policy)
	query := request.URL.Query()
	token := query.Get("token")
	// The page's own files have the token in their path, where a module's imports keep it.
	rest, isPageFile := strings.CutPrefix(request.URL.Path, "/page/")
	if isPageFile {
		token, rest, _ = strings.Cut(rest, "/")
	}
	switch {
	// Another site can point a name of its own at this address, and its pages could then read the answers.
	case !slices.Contains([]string{"127.0.0.1:" + s.port, "localhost:" + s.port}, request.Host):
		http.Error(out, "this page is served only as 127.0.0.1 or localhost", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(out, "open the whole address that cotenant ui printed", http.StatusForbidden)
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(out, "this page is read-only", http.StatusMethodNotAllowed)
	case isPageFile:
		s.sendFile(out, request, rest)
	case request.URL.Path == "/":
		s.watcher.wake() // the look runs while the browser loads the script
		s.sendFile(out, request, "index.html")
	case request.URL.Path == "/view":
		send(out, request, query, s.view)
	case request.URL.Path == "/work":
		send(out, request, query, s.work)
	case request.URL.Path == "/diff":
		send(out, request, query, s.diff)
	case request.URL.Path == "/activity":
		send(out, request, query, s.activity)
	default:
		http.NotFound(out, request)
	}
}

func (s *Server) sendFile(out http.ResponseWriter, request *http.Request, name string) {
	content, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(out, request)
		return
	}
	// The system's own table of types may be wrong, and a browser then refuses the script.
	kind := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}[path.Ext(name)]
	if kind == "text/html" {
		content = []byte(strings.ReplaceAll(string(content), "TOKEN", s.token))
	}
	out.Header().Set("Content-Type", kind+"; charset=utf-8")
	_, _ = out.Write(content) // the browser may have gone
}

// A problem is why part of the page cannot be shown now. The tree changes under every look, so it is no fault of the
// server's, and the page asks again.
type problem struct {
	Problem string `json:"problem"`
}

func explain(err error) string { return visible(failure.From(err).Explain()) }

func send[T any](
	out http.ResponseWriter, request *http.Request, query url.Values, answer func(context.Context, url.Values) (T, error),
) {
	out.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if value, err := answer(request.Context(), query); err != nil {
		_ = encoder.Encode(problem{explain(err)}) // the browser may have gone
	} else {
		_ = encoder.Encode(value)
	}
}
