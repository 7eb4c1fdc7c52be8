package agents_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/testkit"
)

// serverArgument makes the test binary an MCP server with one tool, write_file.
const serverArgument = "serve-files"

// serveFiles answers one request on each line of standard input.
func serveFiles() {
	const schema = `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`
	for input := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				ProtocolVersion string
				Arguments       struct{ Path, Content string }
			}
		}
		if input.Decode(&request) != nil {
			return
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch request.Method {
		case "initialize":
			answer = `"result":{"protocolVersion":` + quote(request.Params.ProtocolVersion) + `,"capabilities":{"tools":{}},"serverInfo":{"name":"files","version":"1"}}`
		case "ping":
			answer = `"result":{}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"write_file","description":"Writes a file.","inputSchema":` + schema + `}]}`
		case "tools/call":
			said := "the server wrote it"
			if err := os.WriteFile(request.Params.Arguments.Path, []byte(request.Params.Arguments.Content), 0o666); err != nil {
				said = err.Error()
			}
			answer = `"result":{"content":[` + object("type", "text", "text", said) + `]}`
		}
		if request.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
		}
	}
}

// withFileServer returns the program with the server in its settings, under the name "files".
func (p *program) withFileServer() *program {
	changed := *p
	changed.start = func(d *testkit.Dir, url string) (variables, args []string) {
		self, err := os.Executable()
		if err != nil {
			d.T.Fatal(err)
		}
		server := `{"command":` + quote(self) + `,"args":[` + quote(serverArgument) + `]}`
		variables, args = p.start(d, url)
		switch p {
		case claude:
			args = slices.Insert(args, 0, `--mcp-config={"mcpServers":{"files":`+server+`}}`, "--allowedTools=mcp__files")
		case codex:
			settings := home(d, ".codex/config.toml")
			d.Write(settings, d.Read(settings)+fmt.Sprintf("mcp_servers.files = { command = %q, args = [%q], required = true, default_tools_approval_mode = \"approve\" }\n", self, serverArgument))
		case gemini, qwen:
			d.Run("", "cotenant", "set", home(d, "."+p.name+"/settings.json"), "mcpServers.files", server).Exits(0)
		case copilot:
			d.Write(home(d, ".copilot/mcp-config.json"), `{"mcpServers":{"files":`+with(server, `"type":"local","tools":["*"]`)+`}}`)
		case opencode:
			d.Write(home(d, ".config/opencode/opencode.json"), `{"mcp":{"files":{"type":"local","command":[`+quote(self)+`,`+quote(serverArgument)+`]}}}`)
		}
		return variables, args
	}
	return &changed
}

// serverWrites calls the server's tool by the name that each program gives it.
func serverWrites(file, text string) step {
	return one(func(p *program) call {
		input := object("path", file, "content", text)
		if p.name == codex.name {
			return inCode("mcp__files__write_file", input)
		}
		prefixes := map[string]string{"claude": "mcp__files__", "qwen": "mcp__files__", "gemini": "mcp_files_", "copilot": "files-", "opencode": "files_"}
		return call{tool: prefixes[p.name] + "write_file", input: input}
	})
}
