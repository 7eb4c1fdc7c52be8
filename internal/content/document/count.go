package document

// A Count is a range over which a number in a JSON or TOML file was changed by nothing but additions.
type Count struct {
	Key  []string `json:"key"`
	From float64  `json:"from"`
	To   float64  `json:"to"`
}

// Covers reports whether a change of the number lies within the count, and goes the same way.
func (c Count) Covers(from, to float64) bool {
	rises := c.From <= from && from < to && to <= c.To
	falls := c.From >= from && from > to && to >= c.To
	return rises || falls
}
