// Cotenant keeps one git working tree safe while many writers use it at once.
//
// The settings below spare each start the reading of its cgroup, which a short command would notice.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/cotenant/cotenant/commands"
)

func main() {
	paceCollections(0)
	os.Exit(commands.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// paceCollections lets a small heap grow fivefold between collections, as most commands end before one would pay off.
// A large heap grows by little. It runs again after each collection.
func paceCollections(liveBytes uint64) {
	const headroom, leastPercent, mostPercent = 48 << 20, 25, 400
	debug.SetGCPercent(int(min(mostPercent, max(leastPercent, 100*headroom/max(liveBytes, 1)))))
	runtime.AddCleanup(new(*byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		paceCollections(live[0].Value.Uint64())
	}, struct{}{})
}
