//go:build bench && unix

// Bench times cotenant beside its peers in generated repositories. Run it with bench/run.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	rounds  = flag.Int("rounds", 21, "interleaved runs of each side; the median counts")
	files   = flag.Int("files", 50_000, "files in the large repository")
	writers = flag.Int("writers", 10, "concurrent writers")
	cpu     = flag.Bool("cpu", false, "compare processor time and not elapsed time, for a busy machine")
	only    = flag.String("only", "", "run only the rows whose name matches this expression")
)

// A side is one way of doing a row's work. Only run is timed.
type side struct {
	dir, prepare string
	run          []string
	input        string
	client       func(*pageClient) // if run is cotenant ui
}

// A row compares two sides.
type row struct {
	name, beside string
	limit        float64
	slow         bool // it gets fewer rounds
	countsGit    bool // it also reports how often our side starts git
	sides        func() (ours, theirs side)
}

func main() {
	flag.Parse()
	top, err := os.MkdirTemp("", "cotenant-bench-")
	check(err)
	defer os.RemoveAll(top)
	lab := newLab(top)
	fmt.Printf("%s, %d CPUs, %s/%s\n\n", lab.sh(top, "git version"), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Println("| Work | Beside | cotenant | Peer | Ratio | Target | Peak memory |\n|---|---|---|---|---|---|---|")
	for _, r := range lab.rows() {
		if regexp.MustCompile(*only).MatchString(r.name) {
			lab.compare(r)
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err) // not log.Fatal, so that the repositories are removed
	}
}

func (l *lab) compare(r row) {
	ours, theirs := r.sides()
	count := *rounds
	if r.slow {
		count = max(1, count/4)
	}
	var times [2][]time.Duration
	var peak int64
	for round := range count + 1 {
		for turn := range 2 {
			which := (round + turn) % 2 // neither side always goes first
			took, memory := l.measure([]side{ours, theirs}[which])
			if round > 0 { // the first warms the caches
				times[which] = append(times[which], took)
			}
			if which == 0 {
				peak = max(peak, memory)
			}
		}
	}
	median := func(all []time.Duration) float64 { slices.Sort(all); return all[len(all)/2].Seconds() * 1000 }
	mine, peer := median(times[0]), median(times[1])
	target := ""
	if r.limit > 0 {
		target = fmt.Sprintf("%gx", r.limit)
		if mine/peer > r.limit {
			target += ", missed"
		}
	}
	if r.countsGit {
		r.name += fmt.Sprintf(" (%d git processes)", l.countGit(ours))
	}
	fmt.Printf("| %s | %s | %.1f ms | %.1f ms | %.2fx | %s | %d MB |\n", r.name, r.beside, mine, peer, mine/peer, target, peak>>20)
}

// countGit runs a side once more, behind a git that counts its starts.
func (l *lab) countGit(s side) int {
	l.sh(l.top, `mkdir -p shim; printf '#!/bin/sh\necho >>%s/starts\nexec %s "$@"\n' "$PWD" "$(command -v git)" >shim/git; chmod +x shim/git; : >starts`)
	s.run = append([]string{"env", "PATH=" + l.top + "/shim:" + os.Getenv("PATH")}, s.run...)
	l.measure(s)
	starts, err := os.ReadFile(l.top + "/starts")
	check(err)
	return len(starts)
}

// measure returns how long a side took, and the resident size of its largest process.
func (l *lab) measure(s side) (time.Duration, int64) {
	if s.client != nil {
		return l.measureServer(s)
	}
	if s.prepare != "" {
		l.sh(s.dir, s.prepare)
	}
	cmd := l.command(s.dir, s.run...)
	cmd.Stdin = strings.NewReader(s.input)
	began := time.Now()
	out, err := cmd.CombinedOutput()
	took := time.Since(began)
	if err != nil {
		check(fmt.Errorf("%v: %w\n%s", s.run, err, out))
	}
	return cost(cmd, took)
}

// cost is what measure returns for a command that has ended.
func cost(cmd *exec.Cmd, took time.Duration) (time.Duration, int64) {
	if *cpu {
		took = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return took, usage.Maxrss
	}
	return took, usage.Maxrss << 10
}
