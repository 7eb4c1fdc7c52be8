package effects

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// producer returns the command whose output a command reads, either through a pipe or from one of files that the
// script wrote earlier.
func (f *finder) producer(command shell.Command, files []string) (shell.Command, bool) {
	for _, file := range slices.Concat(files, command.Reads) {
		if file != "-" {
			source, found := f.outputs[command.Path(file)]
			return source, found
		}
	}
	return command.Feeder()
}

// reversed returns the files whose uncommitted changes a git diff, applied in reverse, takes back.
// A patch that was on disk before the script does not count: the patch keeps what is removed, and may be the caller's.
func (f *finder) reversed(
	ctx context.Context, command shell.Command, parsed options.Parsed, patches []string,
) (files []string) {
	diff, found := f.producer(command, patches)
	isGitDiff := found && diff.Program() == "git" && options.ParseGit(diff.Args[1:]).Verb == "diff"
	if !isGitDiff || parsed.Has("dry-run", "output") {
		return nil
	}
	repo, err := git.Find(ctx, diff.Dir)
	if err != nil || parsed.Has("reverse") == slices.Contains(diff.Args, "-R") {
		return nil
	}
	diff.Args = lists.Filter(diff.Args, func(arg string) bool { return arg != "-R" })
	for _, path := range listedBy(ctx, diff) {
		files = append(files, repo.Abs(path))
	}
	return files
}

// unpackedByTar returns the files that tar writes over.
func (f *finder) unpackedByTar(ctx context.Context, command shell.Command) []string {
	args := slices.Clone(command.Args[1:])
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") { // as in tar xzf
		args[0] = "-" + strings.ReplaceAll(args[0], "f", "") + strings.Repeat("f", strings.Count(args[0], "f"))
	}
	const spec options.Spec = "extract,x get file,f= directory,C= keep-old-files,k skip-old-files to-stdout,O " +
		"strip-components= exclude= transform="
	parsed := spec.Parse(args)
	keepsFiles := parsed.Has("keep-old-files", "skip-old-files", "to-stdout")
	if !parsed.Has("extract", "get") || keepsFiles || parsed.Has("exclude", "transform") {
		return nil
	}
	var names []string
	if source, found := f.producer(command, parsed.Values("file")); found {
		names = archivedByGit(ctx, source)
	} else {
		names = namesInTar(command.Path(append(slices.Concat(parsed.Values("file"), command.Reads), "")[0]))
	}
	strip, _ := strconv.Atoi(parsed.Value("strip-components"))
	return unpackedAt(command.Path(parsed.Value("directory")), names, parsed.Operands, strip)
}

// unpackedAt returns the existing files on which an archive's members land in dir. With none wanted, all are.
func unpackedAt(dir string, members, wanted []string, strip int) (files []string) {
	chosen := git.PathSet{".": len(wanted) == 0}
	for _, name := range wanted {
		chosen[path.Clean(name)] = true
	}
	for _, member := range members {
		parts := strings.Split(member, "/")
		if chosen.Covers(path.Clean(member)) && len(parts) > strip && shell.Known(dir) {
			if file := filepath.Join(dir, path.Join(parts[strip:]...)); disk.Exists(file) && !disk.IsDir(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func archivedByGit(ctx context.Context, command shell.Command) (names []string) {
	if command.Program() != "git" || !shell.Known(command.Dir+strings.Join(command.Args, "")) {
		return nil
	}
	archive := options.ParseGit(command.Args[1:])
	parsed := options.Spec("format= prefix= remote= output,o=").Parse(archive.Args)
	for _, dir := range archive.Global.Values("C") {
		command.Dir = command.Path(dir)
	}
	repo, err := git.Find(ctx, command.Dir)
	if err != nil || archive.Verb != "archive" || len(parsed.Operands) == 0 || parsed.Has("remote") {
		return nil
	}
	list := append([]string{"ls-tree", "-r", "--name-only", "-z", "--"}, parsed.Operands...)
	names, _ = repo.From(command.Dir).Git(list...).Fields(ctx) // if this fails, git archive will fail too
	for i := range names {
		names[i] = parsed.Value("prefix") + names[i]
	}
	return names
}

// namesInTar lists the members in the first 256 MiB of a plain or gzipped archive.
func namesInTar(name string) (names []string) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(name, "gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil
		}
	}
	for archive := tar.NewReader(io.LimitReader(content, 256<<20)); ; {
		header, err := archive.Next()
		if err != nil {
			return names
		}
		names = append(names, header.Name)
	}
}

// unzipped returns the files that unzip -o writes over. Without -o, unzip asks first.
func unzipped(command shell.Command) []string {
	parsed := options.Spec(",d= ,P=").Parse(command.Args[1:])
	if !parsed.Has("o") || parsed.Has("l", "t", "p", "j", "x") || len(parsed.Operands) == 0 {
		return nil
	}
	if info, err := os.Stat(command.Path(parsed.Operands[0])); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	archive, err := zip.OpenReader(command.Path(parsed.Operands[0]))
	if err != nil {
		return nil
	}
	defer func() { _ = archive.Close() }() // it was only read
	var names []string
	for _, member := range archive.File {
		names = append(names, member.Name)
	}
	return unpackedAt(command.Path(parsed.Value("d")), names, parsed.Operands[1:], 0)
}
