//go:build linux

// Command foldfs shows a directory as a volume that keeps each name's spelling, and finds it in any case and Unicode
// normalisation, as macOS does by default. It prints a line once it is mounted, and unmounts when its input ends.
//
//	foldfs DIRECTORY MOUNTPOINT
//
// It is a process of its own because a Go program can deadlock when it starts a child on a volume that it serves.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: foldfs DIRECTORY MOUNTPOINT")
	}
	runtime.GOMAXPROCS(1) // requests take turns anyway, and waking other threads costs more than serving one
	syscall.Umask(0)      // the kernel has applied the caller's
	// With no timeouts set the kernel caches no file, so a change through one spelling shows through all.
	options := &fs.Options{
		MountOptions:    fuse.MountOptions{Name: "foldfs", DisableReadDirPlus: true, DisableXAttrs: true, DisableSplice: true},
		NullPermissions: true,
	}
	if _, err := fs.Mount(os.Args[2], &node{top: os.Args[1]}, options); err != nil {
		log.Fatal(err)
	}
	fmt.Println("mounted")
	_, _ = io.Copy(io.Discard, os.Stdin) // only its end matters
	// A lazy unmount succeeds even if a child of the test still stands there.
	if out, err := exec.Command("fusermount3", "-uz", os.Args[2]).CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
}
