package ring

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/cotenant/cotenant/lockfile"
)

// The reasons for which Load refuses an envelope.
var (
	ErrMalformed      = errors.New("is truncated or malformed")
	ErrAltered        = errors.New("was altered after it was sealed")
	ErrUnknownVersion = errors.New("is of another schema or version")
	ErrBoundElsewhere = errors.New("belongs to something else")
)

// An EnvelopeError reports an envelope that exists but cannot be trusted.
type EnvelopeError struct {
	Path   string
	Reason error // ErrMalformed, ErrAltered, ErrUnknownVersion or ErrBoundElsewhere
}

func (e *EnvelopeError) Error() string { return fmt.Sprintf("%q %v", e.Path, e.Reason) }
func (e *EnvelopeError) Unwrap() error { return e.Reason }

// An Envelope names one file of state whose parts are saved and loaded together or not at all.
// Its seal detects damage; it is no defence against someone who can write the file.
type Envelope struct {
	Path    string
	Schema  string
	Version int
	BoundTo string // what the state describes, such as a repository
}

// Parts is an envelope's content, by name.
type Parts map[string][]byte

const envelopeFormat = 1

type sealed struct {
	Format  int    `json:"envelope"`
	Schema  string `json:"schema"`
	Version int    `json:"version"`
	BoundTo string `json:"bound_to"`
	Parts   Parts  `json:"parts"`
	SHA256  string `json:"sha256"`
}

// digest gives each field its length, so that no two envelopes hash the same bytes.
func (s sealed) digest() string {
	hash := sha256.New()
	add := func(field []byte) {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(field))))
		hash.Write(field)
	}
	add([]byte("cotenant sealed envelope 1"))
	add([]byte(s.Schema))
	add(fmt.Append(nil, s.Version))
	add([]byte(s.BoundTo))
	for _, name := range slices.Sorted(maps.Keys(s.Parts)) {
		add([]byte(name))
		add(s.Parts[name])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (s sealed) encode() ([]byte, error) {
	encoded, err := json.Marshal(s)
	return append(encoded, '\n'), err
}

// Save replaces the file atomically and durably. Equal parts give equal bytes,
// and a failed or interrupted save keeps the previous envelope.
func (e Envelope) Save(ctx context.Context, parts Parts) error {
	for _, name := range append(slices.Collect(maps.Keys(parts)), e.Schema, e.BoundTo) {
		if !utf8.ValidString(name) { // JSON would change it, and so break the seal
			return fmt.Errorf("save %q: the name %q is not valid UTF-8", e.Path, name)
		}
	}
	content := sealed{Format: envelopeFormat, Schema: e.Schema, Version: e.Version, BoundTo: e.BoundTo, Parts: Parts{}}
	for name, part := range parts {
		content.Parts[name] = append([]byte{}, part...) // nil and empty are the same state
	}
	content.SHA256 = content.digest()
	encoded, err := content.encode()
	if err != nil {
		return err
	}
	return lockfile.Update(ctx, e.Path, func([]byte) ([]byte, error) { return encoded, nil })
}

// Load returns the parts. Only an error matching fs.ErrNotExist means "start
// fresh"; a file that cannot be trusted gives an *EnvelopeError.
func (e Envelope) Load() (Parts, error) {
	encoded, err := os.ReadFile(e.Path)
	if err != nil {
		return nil, err
	}
	var content sealed
	if json.Unmarshal(encoded, &content) != nil || content.Format == 0 {
		return nil, &EnvelopeError{e.Path, ErrMalformed}
	}
	canonical, err := content.encode()
	switch {
	case content.Format != envelopeFormat || content.Schema != e.Schema || content.Version != e.Version:
		return nil, &EnvelopeError{e.Path, ErrUnknownVersion}
	case err != nil || content.SHA256 != content.digest() || !bytes.Equal(canonical, encoded):
		return nil, &EnvelopeError{e.Path, ErrAltered}
	case content.BoundTo != e.BoundTo:
		return nil, &EnvelopeError{e.Path, ErrBoundElsewhere}
	}
	return content.Parts, nil
}
