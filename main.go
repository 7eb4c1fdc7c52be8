// Cotenant keeps one git working tree safe while many writers use it at once.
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
