package writer

import (
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/system/proc"
)

// Some agents' shells do not say which session or subagent they belong to. The hook does know, and sees each command
// first. So the hook stores a sketch of the command's words, and a process that the command starts looks for that
// sketch in the arguments of its ancestors.

// A Sketch holds a short hash of each word of a command: enough to tell commands apart, and too little to give a secret
// back.
type Sketch []uint16

// SketchOf sketches the start of a command. Only letters and digits count, as an agent quotes the rest in its own way.
func SketchOf(command string) Sketch {
	const mostWords = 64
	sketch := hashWords(command)
	return sketch[:min(len(sketch), mostWords)]
}

// Vocabulary sketches which words a text has, in sorted order.
func Vocabulary(text string) Sketch {
	return hashWords(text).distinct()
}

// NewWords returns those that one text has more often than another, as Vocabulary does.
func NewWords(before, after string) Sketch {
	counts := map[uint16]int{}
	for _, word := range hashWords(before) {
		counts[word]++
	}
	added := slices.DeleteFunc(hashWords(after), func(word uint16) bool {
		counts[word]--
		return counts[word] >= 0
	})
	return added.distinct()
}

func (s Sketch) distinct() Sketch {
	slices.Sort(s)
	return slices.Compact(s)
}

// Checksum is one short hash of a command's words, and never 0.
func Checksum(words []string) uint16 {
	return max(1, uint16(crc32.ChecksumIEEE([]byte(strings.Join(words, "\x00")))))
}

func hashWords(command string) Sketch {
	var sketch Sketch
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(command, isSeparator) {
		sketch = append(sketch, uint16(crc32.ChecksumIEEE([]byte(word))))
	}
	return sketch
}

// RunningCommands sketches the arguments of this process and of each one above it.
func RunningCommands() []Sketch {
	sketches := []Sketch{hashWords(strings.Join(os.Args, " "))}
	for _, ancestor := range proc.Ancestors() {
		sketches = append(sketches, hashWords(strings.Join(proc.Args(ancestor.PID), " ")))
	}
	return sketches
}

// Within reports whether the words occur, in order, among another command's.
func (s Sketch) Within(whole Sketch) bool {
	for _, word := range whole {
		if len(s) > 0 && s[0] == word {
			s = s[1:]
		}
	}
	return len(s) == 0
}
