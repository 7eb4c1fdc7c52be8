// Cotenant keeps one git working tree safe while many writers use it at once.
package main

import (
	"os"

	"github.com/cotenant/cotenant/commands"
)

func main() {
	os.Exit(commands.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
