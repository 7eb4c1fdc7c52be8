package readonly

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// neverWrite lists the programs that have no option by which they write a file or run another program.
const neverWrite = `: [ true false test echo printf pwd cd ls stat wc du df cal sleep whoami id uname which type
	whereis basename dirname realpath readlink grep egrep fgrep diff cmp comm cut tr paste column fold rev tac
	od hexdump strings cat head tail nl md5sum sha1sum sha256sum sha512sum shasum cksum jq ps pgrep free uptime
	printenv exit wait seq expr nproc getconf locale zcat date hostname`

// harmlessOptions lists, for programs that can also write, the options that are known not to make them.
// The first word holds the letters of short options. Those that are followed by = take the rest of the word as a value.
var harmlessOptions = map[string]string{
	"rg": `A=B=C=e=g=m=M=t=T=r=FHILNSUabcilnopqsuvwx0 glob iglob type type-not files files-with-matches
		files-without-match count count-matches hidden no-ignore no-ignore-vcs line-number no-line-number
		no-heading heading with-filename no-filename ignore-case smart-case fixed-strings word-regexp
		invert-match only-matching max-count max-depth max-columns context after-context before-context
		multiline color sort json regexp replace follow pcre2 no-messages`,
	"sort": "k=t=MVbcdfghnrsuz key field-separator numeric-sort human-numeric-sort reverse unique version-sort stable",
	"tree": "I=L=P=CDFadfhilnps dirsfirst gitignore noreport prune charset filelimit du",
	"file": "Lbhiz brief mime mime-type mime-encoding",
	"uniq": "cdiu count repeated unique ignore-case",
	"sed":  "Enrsuz quiet silent regexp-extended",
	"git": `A=B=C=G=L=M=S=U=e=n=EFHIRWabcfhilmopqrstuvwz0123456789 abbrev abbrev-commit abbrev-ref after
		ahead-behind all all-match always ancestry-path author before boundary branch branches cached check
		cherry cherry-mark cherry-pick color color-words committer contains count date date-order decorate
		deleted diff-filter dirty exclude-standard exit-code extended-regexp files-with-matches find-copies
		find-renames first-parent fixed-strings follow format full-history full-name git-common-dir git-dir
		graph grep heads ignore-all-space ignore-case ignore-space-change ignored is-ancestor
		is-inside-work-tree left-right line-number long max-count merge-base merged merges modified name-only
		name-status no-color no-decorate no-ext-diff no-index no-merged no-merges no-patch no-renames not
		numbered numstat oneline others parents patch points-at porcelain pretty quiet raw relative remotes
		reverse short shortstat show-current show-toplevel since skip sort stage staged stat summary
		symbolic-full-name tags topo-order unified until untracked-files verbose verify word-diff`,
}

func onlyReads(program string, args []string) bool {
	switch program {
	case "git":
		return gitOnlyReads(args)
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool { return isOption(arg) && !findOnlyTests(arg) })
	}
	options, known := harmlessOptions[program]
	operands, harmless := operandsOf(options, args)
	switch {
	case !known || !harmless:
		return false
	case program == "uniq": // its second operand is its output
		return len(operands) < 2 && !strings.ContainsAny(strings.Join(operands, ""), "*?[")
	case program == "sed":
		return len(operands) > 0 && sedOnlyPrints().MatchString(operands[0])
	}
	return true
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// operandsOf reports whether every option is a harmless one, spelled in full, and returns the other words.
// The value of an option counts as such a word unless it is attached.
func operandsOf(harmless string, args []string) (operands []string, known bool) {
	letters, names, _ := strings.Cut(harmless, " ")
	for _, arg := range args {
		long, isLong := strings.CutPrefix(arg, "--")
		name, _, _ := strings.Cut(long, "=")
		switch {
		case !isOption(arg):
			operands = append(operands, arg)
		case arg == "--": // it may be the value of an option, so what follows is still looked at
		case isLong && !listed(names, name), !isLong && !lettersAmong(letters, arg[1:]):
			return nil, false
		}
	}
	return operands, true
}

func lettersAmong(known, bundle string) bool {
	for _, letter := range bundle {
		if strings.Contains(known, string(letter)+"=") {
			return true
		}
		if letter == '=' || !strings.ContainsRune(known, letter) {
			return false
		}
	}
	return true
}

func findOnlyTests(arg string) bool {
	isNumber := strings.Trim(arg[1:], "0123456789kMGc") == ""
	return isNumber || listed(`-name -iname -path -ipath -wholename -regex -iregex -type -maxdepth -mindepth
		-size -newer -mtime -mmin -empty -perm -user -not -o -or -a -and -prune -print -print0 -printf -ls -quit
		-L -H -P -xdev`, arg)
}

// sedOnlyPrints matches the scripts that print lines by number, as in 10,20p. Others may hold a w or an e.
var sedOnlyPrints = text.Pattern(`^[0-9$,+;pq= ]+$`)

func gitOnlyReads(args []string) bool {
	for len(args) > 0 && listed("-C --no-pager -P --no-optional-locks", args[0]) {
		if args[0] == "-C" {
			args = args[1:]
		}
		args = args[min(1, len(args)):]
	}
	if len(args) == 0 {
		return false
	}
	verb, rest := args[0], args[1:]
	if listed("stash worktree", verb) && len(rest) > 0 && listed("list show", rest[0]) {
		verb, rest = "log", rest[1:]
	}
	switch verb {
	case "branch", "tag", "remote": // with a name, or most other options, they change refs
		return !slices.ContainsFunc(rest, func(arg string) bool {
			return !listed("-a -r -v -vv -l --all --remotes --list --verbose --show-current", arg)
		})
	case "reflog":
		if slices.ContainsFunc(rest, func(arg string) bool { return !isOption(arg) && !listed("show HEAD", arg) }) {
			return false
		}
	default:
		if !listed(`status log diff show blame grep shortlog describe ls-files ls-tree rev-parse rev-list
			cat-file merge-base show-ref for-each-ref check-ignore name-rev diff-tree version`, verb) {
			return false
		}
	}
	_, harmless := operandsOf(harmlessOptions["git"], rest)
	return harmless
}

func ofCotenant(args []string) Reach {
	words := append(slices.Clone(args), "", "")
	switch verb, action := words[0], words[1]; {
	case listed("status who diff blame log read related wait guard version help", verb):
		return Reads
	case verb == "backup" && action == "list":
		return Reads
	case verb == "backup" && action == "prune", verb == "doctor":
		return Mends
	}
	return Anything
}
