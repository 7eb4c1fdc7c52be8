package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// Git may convert a content on its way between a blob and the disk: line ends, encodings and filters.

// Blob returns an object as it is stored, if the repository has it. It fetches nothing.
func (r *Repo) Blob(ctx context.Context, id string) (content []byte, found bool) {
	if id == "" || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, false
	}
	err := r.Git("cat-file", "--batch").Env("GIT_NO_LAZY_FETCH=1").ask(ctx, id+"\n", func(answer *bufio.Reader) error {
		header, err := answer.ReadString('\n')
		fields := strings.Fields(header)
		if err != nil || len(fields) != 3 { // the object is missing
			return err
		}
		size, _ := strconv.Atoi(fields[2])
		content, found = make([]byte, size+1), fields[1] == "blob"
		_, err = io.ReadFull(answer, content)
		content = content[:size]
		return err
	})
	return content, found && err == nil
}

// CheckedOut returns a blob as git would write it to path.
func (r *Repo) CheckedOut(ctx context.Context, path string, blob Blob) ([]byte, error) {
	switch {
	case !blob.Exists() || blob.Mode == ModeSubmodule:
		return nil, nil
	case blob.Mode == ModeSymlink:
		if target, found := r.Blob(ctx, blob.ID); found {
			return target, nil
		}
		return r.Git("cat-file", "blob", blob.ID).Output(ctx)
	}
	if content, found := r.checkedOutByHelper(ctx, path, blob); found {
		return content, nil
	}
	return r.Git("cat-file", "--filters", "--path="+path, blob.ID).Output(ctx)
}

func (r *Repo) checkedOutByHelper(ctx context.Context, path string, blob Blob) (content []byte, found bool) {
	if strings.Contains(path, "\n") || strings.TrimSpace(path) != path {
		return nil, false
	}
	// Git states the size before conversion, which does not tell where the content ends.
	// So ask for a made-up name next, and read up to the answer that this name is missing.
	madeUp := rand.Text()
	end := []byte(madeUp + " missing\n")
	request := fmt.Sprintf("%s %s\n%s -\n", blob.ID, path, madeUp)
	err := r.Git("cat-file", "--batch", "--filters").ask(ctx, request, func(answer *bufio.Reader) error {
		header, err := answer.ReadString('\n')
		found = strings.HasPrefix(header, blob.ID+" blob ")
		for err == nil && !bytes.HasSuffix(content, end) {
			var line []byte
			line, err = answer.ReadBytes('\n')
			content = append(content, line...)
		}
		return err
	})
	if err != nil || !found {
		return nil, false
	}
	return slices.Clip(content[:len(content)-len(end)-len("\n")]), true
}

// convertingAttributes change a content whatever its line ends are.
var convertingAttributes = []string{"filter", "ident", "working-tree-encoding"}

// HasConvertingAttribute reports whether git changes more of a file than its line ends.
func (r *Repo) HasConvertingAttribute(ctx context.Context, path string) bool {
	return slices.ContainsFunc(convertingAttributes, func(name string) bool { return r.Attribute(ctx, path, name) != "" })
}

// ConvertedOnCheckout returns those of the paths whose files may differ from their blobs.
func (r *Repo) ConvertedOnCheckout(ctx context.Context, paths []string) (PathSet, error) {
	settings, err := r.Settings(ctx)
	makesCRLF := settings.Bool("core.autocrlf") || strings.EqualFold(settings.Get("core.eol"), "crlf")
	if err != nil || makesCRLF || runtime.GOOS == "windows" {
		return NewPathSet(paths), err
	}
	fields, err := r.Git("check-attr", "--all", "--stdin", "-z").InputPaths(paths).Fields(ctx)
	converted := PathSet{}
	for ; len(fields) >= 3; fields = fields[3:] {
		path, name, value := fields[0], fields[1], fields[2]
		if slices.Contains(convertingAttributes, name) || value == "crlf" {
			converted[path] = true
		}
	}
	return converted, err
}

// Store writes content as git add would for path. With path "" it is stored as it is.
func (r *Repo) Store(ctx context.Context, path string, content []byte) (string, error) {
	return r.hashObject(ctx, path, content, "hash-object", "-w")
}

// Hash returns the id that Store would give content, without storing it.
func (r *Repo) Hash(ctx context.Context, path string, content []byte) (string, error) {
	return r.hashObject(ctx, path, content, "hash-object")
}

// contentsHashed counts the calls of hashObject. Starting a helper pays only in a command that hashes many files.
var contentsHashed atomic.Int64

// hashObject starts a process for each content that git may convert: conversion depends on the path, and a helper
// cannot be given a path with each request.
func (r *Repo) hashObject(ctx context.Context, path string, content []byte, command ...string) (string, error) {
	const few = 4
	if contentsHashed.Add(1) > few && !r.mayConvert(ctx, path, content) {
		if id, err := r.hashByHelper(ctx, content, command); err == nil {
			return id, nil
		}
	}
	filters := "--no-filters"
	if path != "" {
		filters = "--path=" + path
	}
	return r.Git(append(command, "--stdin", filters)...).Input(content).Line(ctx)
}

func (r *Repo) mayConvert(ctx context.Context, path string, content []byte) bool {
	return path != "" && (bytes.Contains(content, []byte("\r\n")) || r.HasConvertingAttribute(ctx, path))
}

func (r *Repo) hashByHelper(ctx context.Context, content []byte, command []string) (id string, err error) {
	temp, err := os.CreateTemp(r.Dir, disk.TempPrefix)
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if closeErr := temp.Close(); err != nil || closeErr != nil {
		return "", errNoAnswer
	}
	return r.Git(append(command, "--no-filters", "--stdin-paths")...).hashFile(ctx, temp.Name())
}

// HashFile returns the id that git add would give a file, without storing it.
func (r *Repo) HashFile(ctx context.Context, path string) (string, error) {
	root := r.From(r.Root)
	if id, err := root.Git("hash-object", "--stdin-paths").hashFile(ctx, path); err == nil {
		return id, nil
	}
	return root.Git("hash-object", "--", path).Line(ctx)
}

func (c *Call) hashFile(ctx context.Context, file string) (id string, err error) {
	if strings.ContainsAny(file, "\r\n\"") {
		return "", errNoAnswer
	}
	err = c.ask(ctx, file+"\n", func(answer *bufio.Reader) (err error) {
		id, err = answer.ReadString('\n')
		return err
	})
	return strings.TrimSpace(id), err
}
