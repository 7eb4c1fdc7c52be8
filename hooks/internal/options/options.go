// Package options reads another program's command line as getopt would: with bundled and abbreviated flags.
package options

import (
	"cmp"
	"slices"
	"strings"
)

// A Spec lists a program's options, separated by spaces. Each is LONG, LONG,S or ,S
// and ends in = if it takes a value, or in ? if it takes one only when attached.
type Spec string

type option struct {
	long, short         string
	valued, maybeValued bool
}

func (o option) name() string { return cmp.Or(o.long, o.short) }

func (s Spec) options() []option {
	var all []option
	for field := range strings.FieldsSeq(string(s)) {
		var o option
		field, o.valued = strings.CutSuffix(field, "=")
		field, o.maybeValued = strings.CutSuffix(field, "?")
		o.long, o.short, _ = strings.Cut(field, ",")
		all = append(all, o)
	}
	return all
}

// Parsed is a command line sorted into flags and operands.
type Parsed struct {
	flags    map[string][]string
	order    []string // the flags' names, as they were given
	Operands []string
	Dashes   int // how many operands came before --, or -1
}

// Has reports whether any of the flags was given, by its long name if it has one.
func (p Parsed) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return p.flags[name] != nil })
}

// Last returns whichever of the flags was given last, or "".
func (p Parsed) Last(names ...string) string {
	for _, name := range slices.Backward(p.order) {
		if slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

// Values returns every value that a flag was given.
func (p Parsed) Values(name string) []string { return p.flags[name] }

// Value returns a flag's last value.
func (p Parsed) Value(name string) string {
	if values := p.flags[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Parse takes flags from anywhere before --.
func (s Spec) Parse(args []string) Parsed { return s.parse(args, false) }

// ParseLeading stops at the first operand, for a program that runs another.
func (s Spec) ParseLeading(args []string) Parsed { return s.parse(args, true) }

func (s Spec) parse(args []string, leading bool) Parsed {
	known := s.options()
	parsed := Parsed{flags: map[string][]string{}, Dashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		set := func(o option, value string, attached bool) {
			if o.valued && !attached && i+1 < len(args) {
				i++
				value = args[i]
			}
			parsed.flags[o.name()] = append(parsed.flags[o.name()], value)
			parsed.order = append(parsed.order, o.name())
		}
		switch {
		case arg == "--":
			parsed.Dashes, parsed.Operands = len(parsed.Operands), append(parsed.Operands, args[i+1:]...)
			return parsed
		case strings.HasPrefix(arg, "--"):
			name, value, attached := strings.Cut(arg[2:], "=")
			found := byLong(known, name)
			set(found, value, attached)
			// A later --x cancels --no-x, and the reverse.
			opposite, negated := strings.CutPrefix(found.long, "no-")
			if !negated {
				opposite = "no-" + found.long
			}
			delete(parsed.flags, opposite)
		case len(arg) > 1 && arg[0] == '-':
			for at := 1; at < len(arg); at++ {
				found := option{short: arg[at : at+1]}
				if k := slices.IndexFunc(known, func(o option) bool { return o.short == found.short }); k >= 0 {
					found = known[k]
				}
				if found.valued || found.maybeValued {
					set(found, arg[at+1:], at+1 < len(arg))
					break
				}
				set(found, "", true)
			}
		case leading:
			parsed.Operands = args[i:]
			return parsed
		default:
			parsed.Operands = append(parsed.Operands, arg)
		}
	}
	return parsed
}

func byLong(known []option, typed string) option {
	if i := slices.IndexFunc(known, func(o option) bool { return o.long == typed }); i >= 0 {
		return known[i]
	}
	abbreviated := func(o option) bool { return typed != "" && strings.HasPrefix(o.long, typed) }
	if i := slices.IndexFunc(known, abbreviated); i >= 0 {
		return known[i]
	}
	return option{long: typed}
}
