package git

import (
	"bytes"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// This file compares trees without a git process, where git has just written all that it takes as plain files: loose
// objects, and the id of the tree that an index holds. Each function says whether it knows the answer. If not, git is asked.

// Beyond these sizes git is faster, start-up included. The index then has about 600 files.
const (
	largestIndex  = 48 << 10
	largestObject = 256 << 10
)

func readSmall(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, io.ErrShortBuffer
	}
	return io.ReadAll(file)
}

// indexTree returns the tree that git has noted in the index as its whole content. git drops that note at any change,
// and makes none while there is a conflict.
func (r *Repo) indexTree() (tree string, known bool) {
	content, err := readSmall(r.Index, largestIndex)
	var decoded index.Index
	if err != nil || index.NewDecoder(bytes.NewReader(content)).Decode(&decoded) != nil {
		return "", false
	}
	if decoded.Cache == nil || len(decoded.Cache.Entries) == 0 {
		return "", false
	}
	root := decoded.Cache.Entries[0]
	return root.Hash.String(), root.Path == "" && root.Entries == len(decoded.Entries)
}

// looseObject reads an object that is not packed, and checks it against its id.
func (r *Repo) looseObject(id string) (kind plumbing.ObjectType, content []byte, known bool) {
	if !plumbing.IsHash(id) {
		return kind, nil, false
	}
	for _, dir := range r.ObjectDirs() {
		stored, err := readSmall(filepath.Join(dir, id[:2], id[2:]), largestObject)
		if err != nil {
			continue
		}
		reader, err := objfile.NewReader(bytes.NewReader(stored))
		if err != nil {
			continue
		}
		if kind, _, err = reader.Header(); err == nil {
			content, err = io.ReadAll(io.LimitReader(reader, largestObject))
		}
		isWhole := err == nil && reader.Hash().String() == id
		if reader.Close() == nil && isWhole {
			return kind, content, true
		}
	}
	return kind, nil, false
}

// looseTree returns the entries of a tree, or of a commit's, by name. A directory's name ends in a slash.
func (r *Repo) looseTree(id string) (entries map[string]Blob, known bool) {
	entries = map[string]Blob{}
	if id == "" {
		return entries, true
	}
	kind, content, known := r.looseObject(id)
	if known && kind == plumbing.CommitObject {
		kind, content, known = r.looseObject(ParseCommit(content).Tree)
	}
	if !known || kind != plumbing.TreeObject {
		return nil, false
	}
	const idLength = len(plumbing.ZeroHash)
	for len(content) > 0 {
		header, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, _ := strings.Cut(string(header), " ")
		if "0"+mode == ModeTree {
			mode, name = ModeTree, name+"/"
		}
		_, isRepeated := entries[name]
		isUsual := slices.Contains([]string{ModeTree, ModeFile, ModeExecutable, ModeSymlink, ModeSubmodule}, mode)
		if isRepeated || !isUsual || len(rest) < idLength || mode == ModeTree && !strings.HasSuffix(name, "/") {
			return nil, false
		}
		entries[name], content = Blob{mode, hex.EncodeToString(rest[:idLength])}, rest[idLength:]
	}
	return entries, true
}

// looseStaged is Staged for HEAD or a commit's id.
func (r *Repo) looseStaged(commit string) (changes []Change, known bool) {
	tree, known := r.indexTree()
	if known && commit == "HEAD" {
		commit, known = r.headOnDisk()
	}
	if !known {
		return nil, false
	}
	return r.looseDiff(commit, tree)
}

// looseDiff is Diff for the ids of commits or trees.
func (r *Repo) looseDiff(from, to string) (changes []Change, known bool) {
	if r.Outside || r.from != "" || to == "" || r.mayReplaceObjects() {
		return nil, false
	}
	const mostDirectories = 40 // for more, git is faster
	type pair struct{ dir, from, to string }
	pairs := []pair{{"", from, to}}
	for i := 0; i < len(pairs); i++ {
		before, knowsBefore := r.looseTree(pairs[i].from)
		after, knowsAfter := r.looseTree(pairs[i].to)
		if !knowsBefore || !knowsAfter || len(pairs) > mostDirectories {
			return nil, false
		}
		for name := range before {
			if _, stays := after[name]; !stays {
				after[name] = Blob{}
			}
		}
		for name, next := range after {
			switch path, old := pairs[i].dir+name, before[name]; {
			case old == next:
			case strings.HasSuffix(name, "/"):
				pairs = append(pairs, pair{path, old.ID, next.ID})
			default:
				changes = append(changes, Change{Path: path, Old: old, New: next})
			}
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, true
}

// mayReplaceObjects reports whether git may read another object than the one that an id names, as git replace makes it.
func (r *Repo) mayReplaceObjects() bool {
	const refs = "refs/replace"
	packed, err := readSmall(filepath.Join(r.CommonDir, "packed-refs"), largestObject)
	return err != nil && !disk.Absent(err) || bytes.Contains(packed, []byte(refs)) ||
		disk.Exists(filepath.Join(r.CommonDir, refs)) || disk.Exists(filepath.Join(r.CommonDir, "reftable")) ||
		os.Getenv("GIT_REPLACE_REF_BASE") != ""
}
