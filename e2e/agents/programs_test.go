package agents_test

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A program says how one agent program is started, and what its tools are called.
type program struct {
	name string
	// start prepares the private home, and returns the variables and the arguments, up to the prompt, of a session with the model at url.
	start    func(d *testkit.Dir, url string) (variables, args []string)
	shell    func(command string) call
	read     func(file string) call
	write    func(file, text string) call
	edit     func(file, old, next string) call // of one whole line
	subagent func(*script) call                // nil if its hooks cannot tell subagents apart
}

var programs = []*program{claude, codex, gemini, copilot, opencode, qwen}

func tool(name string, arguments ...string) call {
	return call{tool: name, input: object(arguments...)}
}

func (c call) with(field string) call {
	c.input = with(c.input, field)
	return c
}

var claude = &program{
	name: "claude",
	start: func(_ *testkit.Dir, url string) (variables, args []string) {
		return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"},
			[]string{"--permission-mode", "acceptEdits", "--allowedTools=Bash,Agent,Read,Write,Edit", "-p"}
	},
	shell: func(command string) call { return tool("Bash", "command", command) },
	read:  func(file string) call { return tool("Read", "file_path", file) },
	write: func(file, text string) call { return tool("Write", "file_path", file, "content", text) },
	edit: func(file, old, next string) call {
		return tool("Edit", "file_path", file, "old_string", old, "new_string", next)
	},
	subagent: func(s *script) call {
		return tool("Agent", "description", s.name, "prompt", s.prompt(), "subagent_type", "general-purpose")
	},
}

// inCode wraps a tool in the JavaScript by which Codex's default model calls it.
func inCode(name, input string) call {
	return call{"functions.exec", "text(await tools." + name + "(" + input + "))", true}
}

func patch(action, file, body string) string {
	return "*** Begin Patch\n*** " + action + " File: " + file + "\n" + body + "*** End Patch\n"
}

func codexArguments(d *testkit.Dir, url string) []string {
	d.Write(home(d, ".codex/config.toml"), `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = { name = "scripted", env_key = "DUMMY_KEY", wire_api = "responses", base_url = "`+url+`/v1" }
`)
	d.Write(home(d, ".bash_profile"), "PATH="+filepath.Dir(testkit.Binary)+":$PATH\n") // its login shell resets PATH
	return []string{"exec", "--trust", "--skip-git-repo-check"}
}

var codex = &program{
	name: "codex",
	start: func(d *testkit.Dir, url string) (variables, args []string) {
		return []string{"DUMMY_KEY=dummy"}, append(codexArguments(d, url), "--dangerously-bypass-hook-trust", "-s", "danger-full-access")
	},
	shell: func(command string) call { return inCode("exec_command", object("cmd", command)) },
	read:  func(file string) call { return inCode("exec_command", object("cmd", "cat "+file)) },
	write: func(file, text string) call { return inCode("apply_patch", quote(patch("Add", file, "+"+text))) },
	edit: func(file, old, next string) call {
		return inCode("apply_patch", quote(patch("Update", file, "@@\n-"+old+"\n+"+next+"\n")))
	},
	subagent: func(s *script) call {
		return tool("collaboration.spawn_agent", "message", s.prompt(), "task_name", s.name, "fork_turns", "none")
	},
}

// signIn adds to the user's settings, which may hold our hooks, the way of signing in and an end to reporting.
func signIn(d *testkit.Dir, settings, way string) {
	file := home(d, settings)
	d.Sh(fmt.Sprintf(`mkdir -p "$(dirname %[1]s)"; cotenant set %[1]s security.auth.selectedType %s
		cotenant set %[1]s privacy.usageStatisticsEnabled false; cotenant set %[1]s general.enableAutoUpdate false`, file, way))
}

var gemini = &program{
	name: "gemini",
	start: func(d *testkit.Dir, url string) (variables, args []string) {
		signIn(d, ".gemini/settings.json", "gemini-api-key")
		return []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_CLI_TRUST_WORKSPACE=true"},
			[]string{"-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"}
	},
	shell: func(command string) call { return tool("run_shell_command", "command", command) },
	read:  func(file string) call { return tool("read_file", "file_path", file) },
	write: func(file, text string) call { return tool("write_file", "file_path", file, "content", text) },
	edit: func(file, old, next string) call {
		return tool("replace", "file_path", file, "old_string", old, "new_string", next, "instruction", "edit")
	},
}

var copilot = &program{
	name: "copilot",
	start: func(_ *testkit.Dir, url string) (variables, args []string) {
		return []string{
			"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=scripted", "COPILOT_ALLOW_ALL=true",
		}, []string{"--allow-all", "--no-auto-update", "-p"}
	},
	shell: func(command string) call { return tool("bash", "command", command, "description", "run") },
	read:  func(file string) call { return tool("view", "path", file) },
	write: func(file, text string) call { return tool("create", "path", file, "file_text", text) },
	edit:  func(file, old, next string) call { return tool("edit", "path", file, "old_str", old, "new_str", next) },
	subagent: func(s *script) call {
		return tool("task", "description", s.name, "name", s.name, "prompt", s.prompt(), "agent_type", "general-purpose")
	},
}

var opencode = &program{
	name: "opencode",
	start: func(d *testkit.Dir, url string) (variables, args []string) {
		provider := `{"npm":"@ai-sdk/openai-compatible","models":{"scripted":{}},"options":` + object("baseURL", url+"/v1", "apiKey", "dummy") + `}`
		return []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "PWD=" + d.Path,
			"npm_config_offline=true", // or it spends a minute trying to install its plugin library
			`OPENCODE_CONFIG_CONTENT={"model":"scripted/scripted","share":"disabled","permission":"allow","provider":{"scripted":` + provider + `}}`,
		}, []string{"run"}
	},
	shell: func(command string) call { return tool("bash", "command", command, "description", "run") },
	read:  func(file string) call { return tool("read", "filePath", file) },
	write: func(file, text string) call { return tool("write", "filePath", file, "content", text) },
	edit: func(file, old, next string) call {
		return tool("edit", "filePath", file, "oldString", old, "newString", next)
	},
	subagent: func(s *script) call {
		return tool("task", "description", s.name, "prompt", s.prompt(), "subagent_type", "general")
	},
}

var qwen = &program{
	name: "qwen",
	start: func(d *testkit.Dir, url string) (variables, args []string) {
		signIn(d, ".qwen/settings.json", "openai")
		return []string{"OPENAI_API_KEY=dummy", "OPENAI_BASE_URL=" + url + "/v1", "OPENAI_MODEL=scripted"}, []string{"--approval-mode", "yolo", "-p"}
	},
	shell: func(command string) call {
		return tool("run_shell_command", "command", command).with(`"is_background":false`)
	},
	read:  gemini.read,
	write: gemini.write,
	edit: func(file, old, next string) call {
		return tool("edit", "file_path", file, "old_string", old, "new_string", next)
	},
	subagent: func(s *script) call {
		return tool("agent", "description", s.name, "prompt", s.prompt(), "subagent_type", "general-purpose").with(`"run_in_background":false`)
	},
}

// withArguments returns the program with more arguments, which go before the one that announces the prompt.
func (p *program) withArguments(more ...string) *program {
	changed := *p
	changed.start = func(d *testkit.Dir, url string) (variables, args []string) {
		variables, args = p.start(d, url)
		at := slices.Index(args, "-p")
		if at < 0 {
			at = len(args)
		}
		return variables, slices.Insert(args, at, more...)
	}
	return &changed
}
