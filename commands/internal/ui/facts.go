package ui

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A picture is one side of a changed image. Only raster formats count: an SVG file is text.
type picture struct {
	Label  string `json:"label"`
	Source string `json:"source"`
}

var modeNames = map[string]string{
	git.ModeFile: "plain file", git.ModeExecutable: "executable file", git.ModeSymlink: "symbolic link",
	git.ModeSubmodule: "submodule",
}

// describeChange says what a file's rows would leave unclear.
func describeChange(r *review, f *patch.File) (facts []string, pictures []picture, err error) {
	facts = []string{}
	if f.From != f.Path {
		facts = append(facts, "Renamed from "+visible(f.From))
	}
	old, next := f.Old.Mode, f.New.Mode
	switch mode := cmp.Or(next, old); {
	case old != "" && next != "" && old != next:
		facts = append(facts, fmt.Sprintf("Mode %s → %s: from %s to %s", old, next, modeNames[old], modeNames[next]))
	case mode == git.ModeSymlink:
		facts = append(facts, "Symbolic link. The rows are where it points.")
	case mode == git.ModeSubmodule:
		facts = append(facts, "Submodule. The rows name its commit.")
	case old == "" && next == git.ModeExecutable:
		facts = append(facts, "Executable file")
	}
	if f.OnlyEnds {
		facts = append(facts, `Only the ends of lines change. A line with \r ends in CRLF, and one without in LF.`)
	}
	if isNewOrGone := f.Old.Exists() != f.New.Exists(); isNewOrGone && f.Rows == 0 && !f.Binary {
		facts = append(facts, "Empty file")
	}
	if !f.Binary {
		return facts, nil, nil
	}
	kind, sizes := "Binary file", []string{}
	for i, blob := range []git.Blob{f.Old, f.New} {
		if !blob.Exists() {
			continue
		}
		content, err := r.Attached(blob.ID)
		if err != nil {
			return nil, nil, err
		}
		sizes = append(sizes, fmt.Sprintf("%s (%s)", bytesOf(r.Sizes[blob.ID]), text.Short(blob.ID)))
		media := http.DetectContentType(content)
		if format, isImage := strings.CutPrefix(media, "image/"); isImage {
			kind = strings.ToUpper(strings.TrimPrefix(format, "x-")) + " image"
			source := "data:" + media + ";base64," + base64.StdEncoding.EncodeToString(content)
			pictures = append(pictures, picture{[]string{"Before", "After"}[i], source})
		} else if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
			kind = "UTF-16 text, which git takes for binary"
		}
	}
	return append(facts, kind+": "+strings.Join(sizes, " → ")), pictures, nil
}

func bytesOf(size int64) string {
	if size < 1<<20 {
		return text.Count(int(size), "byte")
	}
	return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20))
}
