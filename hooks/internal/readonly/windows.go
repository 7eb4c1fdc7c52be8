package readonly

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/batch"
	"github.com/cotenant/cotenant/hooks/internal/powershell"
)

// ofPowerShell returns the reach of a node and of all inside it.
func ofPowerShell(node powershell.Node) Reach {
	reach := ofPowerShellNode(node)
	for _, part := range node.Parts {
		reach = max(reach, ofPowerShell(part))
	}
	return reach
}

func ofPowerShellNode(node powershell.Node) Reach {
	harmless := false
	switch node.Kind {
	case powershell.Command:
		return ofPowerShellCommand(node.Parts)
	case powershell.Redirect:
		if harmless = len(node.Parts) == 0 || isVariable(node.Parts[0], "null"); !harmless && strings.HasSuffix(node.Text, ">>") {
			return Mends
		}
	case powershell.Assignment: // setting a property may change a file
		target := node.Parts[0].Parts
		harmless = len(target) == 1 && target[0].Kind == powershell.Variable && isPlainVariable(target[0].Text)
	case powershell.ForEach:
		harmless = isPlainVariable(node.Parts[0].Text)
	case powershell.Word: // whether a > in it redirects depends on what comes before, and --% stops the parsing
		harmless = !strings.Contains(node.Text, ">") && node.Text != "--%"
	case powershell.Type: // converting a text to another type, such as a StreamWriter, can make a file
		harmless = listed("string int long double decimal bool char array math regex datetime pscustomobject ordered", node.Text)
	case powershell.Operator: // so can -as
		harmless = node.Text != "-as"
	case powershell.Method:
		harmless = powershell.IsHarmless(node.Text)
	case powershell.Pipeline, powershell.Control, powershell.Parameter, powershell.Expression, powershell.Quoted,
		powershell.Joined, powershell.List, powershell.Variable, powershell.Group, powershell.Block, powershell.Table,
		powershell.Member, powershell.Index:
		harmless = true
	}
	if harmless {
		return Reads
	}
	return Anything
}

func isVariable(node powershell.Node, name string) bool {
	return node.Kind == powershell.Variable && node.Text == name
}

// isPlainVariable is false for $env:PATH, for ${C:\file}, and for PowerShell's settings such as $PSDefaultParameterValues.
func isPlainVariable(name string) bool {
	return !strings.Contains(name, ":") && !strings.HasPrefix(name, "ps")
}

func ofPowerShellCommand(words []powershell.Node) Reach {
	name, isLiteral := words[0].Literal()
	words = slices.DeleteFunc(slices.Clone(words[1:]), func(word powershell.Node) bool { return word.Kind == powershell.Redirect })
	// Outside Windows these two are no aliases, but programs that can write a file.
	mayBeProgram := listed("sort compare", strings.ToLower(name))
	switch cmdlet := powershell.CmdletOf(name); {
	case !isLiteral:
		return Anything
	case cmdlet == "ForEach-Object": // given a name, it calls that method
		if slices.ContainsFunc(words, func(word powershell.Node) bool { return word.Kind != powershell.Block }) {
			return Anything
		}
		return Reads
	case cmdlet == "Remove-Item":
		return ofRemoveItem(words)
	case powershell.OnlyReads(cmdlet) && !mayBeProgram:
		return Reads
	case cmdlet != "" && !mayBeProgram:
		return Anything
	}
	var args []string
	for _, word := range words {
		arg, isLiteral := word.Literal()
		if args = append(args, arg); !isLiteral {
			return Anything
		}
	}
	return ofWindowsProgram(name, args)
}

// ofRemoveItem lets only the plainest removal count as one.
func ofRemoveItem(words []powershell.Node) Reach {
	arguments, _ := powershell.Bind("Remove-Item", words)
	isComputed := func(node powershell.Node) bool {
		_, isLiteral := node.Literal()
		return !isLiteral && node.Kind != powershell.List || strings.ContainsAny(node.Text, "*?[")
	}
	named := slices.DeleteFunc(arguments.Names(), func(name string) bool { return listed("recurse force erroraction", name) })
	if len(named) == 1 && listed("path literalpath", named[0]) && !arguments[named[0]].Any(isComputed) {
		return Removes
	}
	return Anything
}

// ofWindowsProgram is ofProgram for PowerShell and cmd, in which a program splits its own command line.
func ofWindowsProgram(name string, args []string) Reach {
	name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	isSwitch := func(arg string) bool { return strings.HasPrefix(arg, "/") }
	switch {
	case strings.Contains(strings.Join(args, ""), `"`), name == "sort" && slices.ContainsFunc(args, isSwitch):
		return Anything
	case listed("where findstr", name), listed(neverWrite, name):
		return Reads
	}
	return ofProgram(name, args)
}

// usualInCmd lists the programs that are taken for what they seem. cmd looks in the current directory first,
// so a name such as "test" means a project's own script there.
const usualInCmd = "git cotenant rg grep findstr where find sort cat head tail ls wc pwd whoami hostname"

func ofCmd(script string) Reach {
	commands, whole := batch.Parse(script)
	// A variable is expanded before the line is parsed, so it may hold anything.
	// Each side of a pipe is parsed a second time, without its escapes.
	if !whole || strings.Count(script, "%") > 1 || strings.Contains(script, "|") && strings.Contains(script, "^") {
		return Anything
	}
	reach := Reads
	for _, command := range commands {
		for _, redirect := range command.Redirects {
			if redirect.Operator == ">" && !redirect.IsToNowhere() {
				return Anything
			} else if redirect.Operator == ">>" {
				reach = max(reach, Mends)
			}
		}
		switch name := command.Name(); {
		case listed("rd rmdir rm", name):
			reach = max(reach, Removes)
		case listed("cd chdir pushd popd", name), batch.OnlyPrints(name) && name != "find":
		case listed(usualInCmd, strings.TrimSuffix(name, ".exe")):
			reach = max(reach, ofWindowsProgram(name, command.Args()))
		default:
			return Anything
		}
	}
	return reach
}
