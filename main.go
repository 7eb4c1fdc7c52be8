// Cotenant keeps one git working tree safe while many writers use it at once.
//
// The settings below spare each start the reading of its cgroup, which a short command would notice.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"os"
	"runtime/debug"

	"github.com/cotenant/cotenant/commands"
)

func main() {
	debug.SetGCPercent(400) // most commands end before a collection would pay off
	os.Exit(commands.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
