package document

import (
	"bytes"
	"slices"
)

// A removed value may leave its comments behind, on lines of their own. When the value comes back, they rejoin it.

// CommentsLeft lists the comments of the value at the spot that stayed when a change removed that value.
func (s Spot) CommentsLeft(before, after *Document) []string {
	n := before.root.at(s.key...)
	if n == nil || after.root.at(s.key...) != nil {
		return nil
	}
	own := before.commentsOf(n)
	if len(own) == 0 {
		return nil
	}
	had, has := before.Comments(), after.Comments()
	return slices.DeleteFunc(own, func(comment string) bool {
		went := has[comment] < had[comment]
		if went {
			has[comment]++
		}
		return went
	})
}

// spans returns where a value is written. A TOML table may be written in several places.
func (n *node) spans() []span {
	if len(n.pieces) == 0 {
		return []span{n.whole}
	}
	spans := make([]span, len(n.pieces))
	for i, piece := range n.pieces {
		spans[i] = piece.whole
	}
	return spans
}

// commentsOf lists the comments that come and go with a value.
func (d *Document) commentsOf(n *node) (comments []string) {
	for _, at := range n.spans() {
		after, _ := commentAfter(d.source, at.end)
		for _, part := range []span{commentsAbove(d.source, at.start), after} {
			for line := range bytes.Lines(d.source[part.start:part.end]) {
				if comment := bytes.TrimSpace(line); len(comment) > 0 {
					comments = append(comments, string(comment))
				}
			}
		}
	}
	return comments
}

// rejoining is adding for a value that brings along comments which the document still has. It takes those away first.
func (d *Document) rejoining(c Transplant) (*Document, error) {
	added, err := d.adding(c)
	if err != nil || len(c.Left) == 0 || added.root.at(c.key...) == nil {
		return added, err
	}
	source, place := d.source, added.root.at(c.key...).spans()[0].start
	brought := c.From.commentsOf(c.From.root.at(c.key...))
	for _, comment := range c.Left {
		if at := slices.Index(brought, comment); at >= 0 {
			source, brought = splice(source, nearestLine(source, comment, place), ""), slices.Delete(brought, at, at+1)
		}
	}
	// A line that reads like a comment may be part of a string.
	cleared, err := d.next(source)
	if err != nil || !cleared.Equal(d) {
		return nil, errLayout
	}
	return cleared.adding(c)
}

// nearestLine finds the line closest to an offset that has just the given text. The span is empty if none has.
func nearestLine(source []byte, text string, to int) (nearest span) {
	distance := func(at int) int { return max(at-to, to-at) }
	at := 0
	for line := range bytes.Lines(source) {
		isCloser := nearest == span{} || distance(at) < distance(nearest.start)
		if isCloser && string(bytes.TrimSpace(line)) == text {
			nearest = span{at, at + len(line)}
		}
		at += len(line)
	}
	return nearest
}
