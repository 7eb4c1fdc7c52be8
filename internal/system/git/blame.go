package git

import (
	"context"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// A Source is the commit that added a line, and where the line stands in that commit.
// Commit is "" for an uncommitted line.
type Source struct {
	Commit, Path string
	Line         int
}

// A BlameRequest names some lines of a committed file, counted from 1.
type BlameRequest struct {
	Path          string
	Content       []byte // it may have uncommitted changes
	First, Last   int
	IgnoreSpacing bool // look past the commits that changed only a line's white space
}

// Blame returns the source of each line.
func (r *Repo) Blame(ctx context.Context, lines BlameRequest) ([]Source, error) {
	first, last := lines.First, lines.Last
	args := []string{
		"-c", "core.quotePath=true", "blame", "--incremental", "--no-textconv",
		"-L", strconv.Itoa(first) + "," + strconv.Itoa(last), "--contents", "-",
	}
	if lines.IgnoreSpacing {
		args = append(args, "-w")
	}
	report, err := r.Git(append(args, "--", lines.Path)...).Input(lines.Content).Line(ctx)
	sources := make([]Source, last-first+1)
	// A header is a commit, the first line's number in that commit and in content, and a count of lines.
	// Details follow each header, and end with a filename.
	var header []string
	for line := range strings.SplitSeq(report, "\n") {
		name, ends := strings.CutPrefix(line, "filename ")
		if header == nil {
			header = strings.Fields(line)
		}
		if !ends || len(header) != 4 {
			continue
		}
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		}
		there, _ := strconv.Atoi(header[1])
		here, _ := strconv.Atoi(header[2])
		count, _ := strconv.Atoi(header[3])
		for i := 0; i < count && here+i <= last && !IsZeroID(header[0]); i++ {
			sources[here+i-first] = Source{header[0], name, there + i}
		}
		header = nil
	}
	return sources, err
}

// An Addition is the lines that a commit added to one file, counted from 1.
type Addition struct {
	Path  string
	Blob  Blob
	Lines []int
}

var hunkHeader = text.Pattern(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// Additions lists the lines that blame would trace to a commit with at most one parent.
func (r *Repo) Additions(ctx context.Context, commit string) ([]Addition, error) {
	out, err := r.Git("diff-tree", "-r", "--root", "--no-commit-id", "-M", "--diff-filter=AMR", "--raw",
		"-z", "-p", "-U0", commit).Line(ctx)
	list, patch, _ := strings.Cut(out, "\x00\x00")
	fields, patches := strings.Split(list, "\x00"), strings.Split(patch, "\ndiff --git ")
	var additions []Addition
	for ; len(fields) >= 2 && len(patches) > 0; fields, patches = fields[2:], patches[1:] {
		header := strings.Fields(fields[0])
		if header[4][0] == 'R' { // the old path comes first
			fields = fields[1:]
		}
		addition := Addition{Path: fields[1], Blob: newBlob(header[1], header[3])}
		for _, hunk := range hunkHeader().FindAllStringSubmatch(patches[0], -1) {
			first, _ := strconv.Atoi(hunk[1])
			count, err := strconv.Atoi(hunk[2])
			if err != nil {
				count = 1
			}
			for i := range count {
				addition.Lines = append(addition.Lines, first+i)
			}
		}
		additions = append(additions, addition)
	}
	return additions, err
}
