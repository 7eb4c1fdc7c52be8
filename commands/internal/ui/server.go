// Package ui serves one read-only page of a working tree. It shows what the commands print with --json.
package ui

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// A Server is listening on the loopback address.
type Server struct {
	URL string `json:"url"`

	listener net.Listener
	port     string
	token    string
	viewer   *viewer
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
	s := &Server{listener: listener, token: rand.Text(), viewer: &viewer{caller: caller}}
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	s.URL = fmt.Sprintf("http://127.0.0.1:%s/?token=%s", s.port, s.token)
	return s, nil
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (s *Server) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	header := out.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; script-src %s; style-src %s; connect-src 'self'; img-src data:; "+
			"base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
		hashOf(script), hashOf(style)))
	query := request.URL.Query()
	switch {
	// Another site can point a name of its own at this address, and its pages could then read the answers.
	case !slices.Contains([]string{"127.0.0.1:" + s.port, "localhost:" + s.port}, request.Host):
		http.Error(out, "this page is served only as 127.0.0.1 or localhost", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(query.Get("token")), []byte(s.token)) != 1:
		http.Error(out, "open the whole address that cotenant ui printed", http.StatusForbidden)
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(out, "this page is read-only", http.StatusMethodNotAllowed)
	case request.URL.Path == "/":
		header.Set("Content-Type", "text/html; charset=utf-8")
		whole := strings.NewReplacer("STYLE", style, "SCRIPT", script).Replace(page)
		_, _ = io.WriteString(out, whole) // the browser may have gone
	case request.URL.Path == "/view":
		view, err := s.viewer.look(request.Context(), query["open"])
		if err != nil {
			http.Error(out, err.Error(), http.StatusInternalServerError)
			return
		}
		header.Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(view)
	default:
		http.NotFound(out, request)
	}
}
