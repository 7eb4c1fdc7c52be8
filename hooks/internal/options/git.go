package options

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
)

// Git is a git command line.
type Git struct {
	Global Parsed
	Verb   string
	Args   []string // after the verb
	Parsed
}

const gitGlobal Spec = ",C= ,c= git-dir= work-tree= namespace= " +
	"config-env= attr-source= exec-path? literal-pathspecs help,h version,v"

// Each verb lists the options that take a value or change a verdict. Abbreviations go to the first match.
var gitVerbs = map[string]Spec{
	"add": "all,A update,u patch,p interactive,i edit,e dry-run,n force,f intent-to-add,N renormalize refresh " +
		"no-ignore-removal chmod= pathspec-from-file=",
	"commit": "all,a amend allow-empty message,m= file,F= reuse-message,C= reedit-message,c= author= date= fixup= " +
		"squash= template,t= trailer= cleanup= include,i only,o patch,p interactive no-verify,n verify dry-run " +
		"short porcelain long gpg-sign,S? untracked-files,u? pathspec-from-file=",
	"push": "force,f force-with-lease? force-if-includes follow-tags mirror delete,d prune dry-run,n " +
		"no-verify verify push-option,o= repo= receive-pack= exec= all tags",
	"pull": "rebase,r? no-rebase autostash no-autostash no-verify dry-run ff ff-only strategy,s= " +
		"strategy-option,X= depth= gpg-sign,S?",
	"merge": "autostash no-autostash no-verify abort continue quit ,m= file,F= strategy,s= " +
		"strategy-option,X= gpg-sign,S?",
	"rebase": "autostash no-autostash autosquash no-verify abort continue skip quit edit-todo " +
		"show-current-patch onto= exec,x= strategy,s= strategy-option,X= gpg-sign,S?",
	"cherry-pick": "abort continue skip quit mainline,m= no-commit,n strategy= strategy-option,X=",
	"revert":      "abort continue skip quit mainline,m= no-commit,n strategy= strategy-option,X=",
	"am":          "abort continue skip quit no-verify,n",
	"reset": "hard soft mixed merge keep recurse-submodules? no-recurse-submodules patch,p quiet,q " +
		"pathspec-from-file=",
	"checkout": ",b= ,B= orphan= detach,d force,f recurse-submodules? no-recurse-submodules merge,m patch,p " +
		"track,t? ours,2 theirs,3 conflict= pathspec-from-file=",
	"switch":  "create,c= force,f force-create,C= orphan= detach,d discard-changes merge,m track,t? conflict=",
	"restore": "source,s= staged,S worktree,W patch,p ours theirs merge,m conflict= pathspec-from-file=",
	"clean":   "force,f dry-run,n interactive,i exclude,e= quiet,q",
	"stash": "message,m= include-untracked,u all,a keep-index,k staged,S patch,p quiet,q index " +
		"pathspec-from-file=",
	"rm":             "cached force,f dry-run,n ,r pathspec-from-file=",
	"mv":             "force,f dry-run,n",
	"apply":          "check stat numstat summary cached apply reverse,R",
	"read-tree":      "reset dry-run,n ,u",
	"checkout-index": "all,a force,f prefix= temp",
	"update-ref":     ",m= ,d",
	"update-index":   "add chmod= cacheinfo=", "symbolic-ref": "", "filter-branch": "", "filter-repo": "", "bisect": "",
	"worktree": "force,f ,b= ,B=", "submodule": "force,f jobs,j= depth= reference= branch,b= name=",
	"init":    "initial-branch,b= template= separate-git-dir= object-format= ref-format=",
	"clone":   "branch,b= origin,o= config,c= depth= filter= jobs,j= reference= template=",
	"history": "dry-run update-refs= empty=", "refs": "message=", "sparse-checkout": "dry-run,n",
	"replay": "onto= advance= revert= ref= ref-action= contained",
}

// ParseGit reads the arguments that follow "git".
func ParseGit(args []string) Git {
	command := Git{Global: gitGlobal.ParseLeading(args)}
	if words := command.Global.Operands; len(words) > 0 {
		command.Verb, command.Args = words[0], words[1:]
	}
	if command.Verb == "stage" {
		command.Verb = "add"
	}
	command.Parsed = gitVerbs[command.Verb].Parse(command.Args)
	return command
}

// TakesStash reports whether the command is a stash that takes changes off the disk, and returns its pathspecs.
func (g Git) TakesStash() ([]string, bool) {
	switch {
	case g.Verb != "stash":
		return nil, false
	case len(g.Operands) == 0 || g.Dashes == 0:
		return g.Operands, true
	case g.Operands[0] == "push":
		return g.Operands[1:], true
	}
	return nil, g.Operands[0] == "save"
}

// MayDiscard reports whether the command is of a kind that takes uncommitted work off the disk.
func (g Git) MayDiscard() bool {
	switch _, stashes := g.TakesStash(); g.Verb {
	case "reset":
		return g.Has("hard", "merge")
	case "checkout":
		return g.Has("force") || !g.Has("b", "B", "orphan")
	case "restore":
		return g.Has("worktree") || !g.Has("staged")
	case "clean":
		return !g.Has("dry-run")
	case "switch", "rm", "checkout-index", "submodule":
		return g.Has("force", "discard-changes")
	case "read-tree":
		return g.Has("reset") && g.Has("u")
	default:
		return stashes || g.Has("abort", "skip")
	}
}

// PushesByDefault reports whether the command is a push whose branch is chosen by HEAD.
func (g Git) PushesByDefault() bool {
	if g.Verb != "push" || g.Has("dry-run", "tags", "all", "mirror", "delete") {
		return false
	}
	return len(g.Operands) < 2 || slices.ContainsFunc(g.Operands[1:], func(refspec string) bool {
		source, _, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		return source == "HEAD" || source == "@"
	})
}

// Pathspecs sorts a command's pathspecs, typed in dir, by whether they name files.
type Pathspecs struct {
	Files       []string // relative to the root
	Directories []string // relative to the root
	Sweeps      []string // ".", patterns and magic, as typed
}

// SortPathspecs tells named files from sweeps. known reports whether git has a file of that path.
func SortPathspecs(repo *git.Repo, dir string, typed []string, known func(path string) bool) Pathspecs {
	var sorted Pathspecs
	for _, spec := range typed {
		base, name := dir, spec
		name, literal := strings.CutPrefix(name, ":(literal)")
		for _, top := range []string{":(top,literal)", ":(literal,top)", ":(top)", ":/"} {
			if rest, ok := strings.CutPrefix(name, top); ok && !literal {
				base, name, literal = repo.Root, rest, strings.Contains(top, "literal")
			}
		}
		absolute, _ := disk.ResolveParent(spelling.Of(name).From(base))
		path, inside := disk.Within(repo.Root, absolute)
		if inside {
			path = repo.Name(path)
		}
		exists := disk.Exists(absolute)
		isFile := exists && !disk.IsDir(absolute)
		looksLikePattern := strings.ContainsAny(name, "*?[") || strings.HasPrefix(name, ":")
		switch {
		case path == "." || filepath.Clean(name) == ".":
			sorted.Sweeps = append(sorted.Sweeps, spec)
		case known(path) || isFile:
			sorted.Files = append(sorted.Files, path)
		case !exists && !literal && looksLikePattern:
			sorted.Sweeps = append(sorted.Sweeps, spec)
		default:
			sorted.Directories = append(sorted.Directories, path)
		}
	}
	return sorted
}

// Known reports whether the verb is one of git's own that is listed here, and so is no alias.
func (g Git) Known() bool {
	_, known := gitVerbs[g.Verb]
	return known
}

// InlineSettings returns what -c sets.
func (g Git) InlineSettings() git.Settings {
	var settings git.Settings
	for _, pair := range g.Global.Values("c") {
		key, value, valued := strings.Cut(pair, "=")
		if !valued {
			value = "true"
		}
		settings = append(settings, git.Setting{Key: strings.ToLower(key), Value: value})
	}
	return settings
}
