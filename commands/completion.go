package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/system/failure"
)

// A completion is the words that may follow one command.
type completion struct {
	command      string
	words, flags []string
}

func (c *call) completions() (names []string, all []completion) {
	operands := map[string][]string{
		"completion": {"bash", "zsh", "fish"}, "hook": slices.Concat(hooks.Agents(), hooks.GitEvents()),
	}
	for _, p := range c.pages() {
		command, sub, nested := strings.Cut(p.name, " ")
		if !nested {
			names, all = append(names, command), append(all, completion{command: command, words: operands[command]})
		}
		last := &all[len(all)-1]
		if nested {
			last.words = append(last.words, sub)
		}
		for _, o := range optionsOf(p.Flags) {
			last.flags = append(last.flags, o.spellings...)
		}
		slices.Sort(last.flags)
		last.flags = slices.Compact(last.flags)
	}
	return names, all
}

const bashCompletion = `_cotenant() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} command= words= flags= word
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $word in %s) command=$word; break ;; esac
  done
  case $command in
    "") words="%s" flags="--help --version" ;;
%s  esac
  [ -z "$command" ] || [ "$previous" = "$command" ] || words=
  [ "$previous" != --agent ] || words="%s"
  case $current in -*) words=$flags ;; esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _cotenant cotenant
`

const zshCompletion = `#compdef cotenant
_cotenant() {
  local command word previous=${words[CURRENT-1]} operands flags
  for word in ${words[2,CURRENT-1]}; do
    case $word in (%s) command=$word; break ;; esac
  done
  case $command in
    "") operands="%s" flags="--help --version" ;;
%s  esac
  [[ -z $command || $previous = $command ]] || operands=
  [[ $previous != --agent ]] || operands="%s"
  [[ $PREFIX != -* ]] || operands=$flags
  if [[ -n $operands ]]; then compadd -- ${=operands}; else _files; fi
}
if [[ ${funcstack[1]} = _cotenant ]]; then _cotenant; else compdef _cotenant cotenant; fi
`

func (c *call) completion() error {
	names, all := c.completions()
	script, variable := bashCompletion, "words"
	switch c.args[0] {
	case "bash":
	case "zsh":
		script, variable = zshCompletion, "operands"
	case "fish":
		c.printFishCompletion(all)
		return nil
	default:
		return failure.New(failure.Usage, "there is no completion for %q; choose bash, zsh or fish", c.args[0])
	}
	cases := ""
	for _, one := range all {
		cases += fmt.Sprintf("    %s) %s=%q flags=%q ;;\n",
			one.command, variable, strings.Join(one.words, " "), strings.Join(one.flags, " "))
	}
	c.printf(script, strings.Join(names, "|"), strings.Join(names, " "), cases, strings.Join(hooks.Agents(), " "))
	return nil
}

func (c *call) printFishCompletion(all []completion) {
	for _, p := range c.pages() {
		command, _, nested := strings.Cut(p.name, " ")
		if !nested {
			c.printf("complete -c cotenant -f -n __fish_use_subcommand -a %s -d %q\n", command, p.Usage)
		}
		for _, o := range optionsOf(p.Flags) {
			spelled := strings.NewReplacer(" --", " -l ", " -", " -s ").Replace(" " + strings.Join(o.spellings, " "))
			if o.value != "" {
				spelled += " -r"
			}
			if o.value == "AGENT" {
				spelled += fmt.Sprintf(" -f -a %q", strings.Join(hooks.Agents(), " "))
			}
			c.printf("complete -c cotenant -n '__fish_seen_subcommand_from %s'%s -d %q\n", p.Name, spelled, o.usage)
		}
	}
	for _, one := range all {
		if len(one.words) > 0 {
			c.printf("complete -c cotenant -n '__fish_seen_subcommand_from %s' -a %q\n",
				one.command, strings.Join(one.words, " "))
		}
	}
}
