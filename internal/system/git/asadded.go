package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// git add leaves the CRLF in a file that the index has with CRLF, under some settings. git hash-object never reads the
// index, and git add reads only the disk. So a content is put in a scratch tree, and added from there.

// StoreOver writes a content as git add would if it were on disk at path, and the index had known there.
// tempDir makes an empty directory, if one is needed.
func (r *Repo) StoreOver(
	ctx context.Context, path string, content []byte, known Blob, tempDir func() (string, error),
) (string, error) {
	if !known.IsFile() || !r.mayConvert(ctx, path, content) {
		return r.Store(ctx, path, content)
	}
	if before, found := r.Blob(ctx, known.ID); found && !bytes.Contains(before, []byte("\r\n")) {
		return r.Store(ctx, path, content)
	}
	dir, err := tempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	return r.addInScratchTree(ctx, dir, path, content, known)
}

func (r *Repo) addInScratchTree(ctx context.Context, dir, path string, content []byte, known Blob) (string, error) {
	attributes, filter, err := r.conversionsOf(ctx, path)
	if err != nil {
		return "", err
	}
	scratch := r.WithIndex(filepath.Join(dir, "index"))
	scratch.Root, scratch.from = filepath.Join(dir, "tree"), ""
	scratch = scratch.WithEnv("GIT_DIR="+r.Dir, "GIT_WORK_TREE="+scratch.Root, realRootVariable+"="+r.Root)
	file, attributesFile := scratch.Abs(path), filepath.Join(dir, "attributes")
	if err := errors.Join(
		os.MkdirAll(filepath.Dir(file), 0o700),
		os.WriteFile(file, content, 0o600),
		os.WriteFile(attributesFile, []byte("* "+attributes+"\n"), 0o600),
	); err != nil {
		return "", err
	}
	settings, err := r.filterInRealTree(ctx, filter)
	if err != nil {
		return "", err
	}
	// The other settings would make git pass over the file, or write outside dir.
	settings = append(settings, "-c", "core.attributesFile="+attributesFile, "-c", "core.ignoreStat=false",
		"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=")
	add := []string{"update-index", "--add", "--cacheinfo", known.Mode + "," + known.ID + "," + path, "--", path}
	if err := scratch.Git(slices.Concat(settings, add)...).Run(ctx); err != nil {
		return "", err
	}
	return scratch.Git(slices.Concat(settings, []string{"rev-parse", "--verify", ":0:" + path})...).Line(ctx)
}

// conversionsOf returns the attributes by which git converts a path, as .gitattributes spells them, and its filter.
func (r *Repo) conversionsOf(ctx context.Context, path string) (attributes, filter string, err error) {
	names := append([]string{"text", "eol", "crlf"}, convertingAttributes...)
	query := r.Git(append([]string{"check-attr", "-z", "--stdin"}, names...)...)
	fields, err := query.askFields(ctx, path+"\x00", 3*len(names))
	if err != nil {
		return "", "", err
	}
	var words []string
	for answer := range slices.Chunk(fields, 3) {
		switch name, value := answer[1], answer[2]; {
		case value == "unspecified":
			words = append(words, "!"+name)
		case name == "filter": // "set" may be a filter's name
			words, filter = append(words, "filter="+value), value
		case value == "set":
			words = append(words, name)
		case value == "unset":
			words = append(words, "-"+name)
		default:
			words = append(words, name+"="+value)
		}
	}
	return strings.Join(words, " "), filter, nil
}

const realRootVariable = "COTENANT_FILTER_ROOT"

// filterInRealTree returns the options that make a filter run in the real tree, where its script and settings may be.
func (r *Repo) filterInRealTree(ctx context.Context, filter string) (options []string, err error) {
	if filter == "" {
		return nil, nil
	}
	if strings.Contains(filter, "=") { // git -c would end the key there
		return nil, errors.New("the name of the filter " + filter + " holds an equals sign; give it another")
	}
	const goBack = `cd "$` + realRootVariable + `" || exit; export GIT_WORK_TREE="$` + realRootVariable +
		`"; unset GIT_INDEX_FILE; `
	settings, err := r.Settings(ctx)
	for _, key := range []string{"filter." + filter + ".clean", "filter." + filter + ".process"} {
		if command := settings.Get(key); command != "" {
			options = append(options, "-c", key+"="+goBack+command)
		}
	}
	return options, err
}
