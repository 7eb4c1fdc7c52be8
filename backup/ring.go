package backup

import "github.com/cotenant/cotenant/internal/store/ring"

// A Ring holds generations of one file as Base.bak, Base.bak.1 and so on, newest first.
// Hold the file's lock while changing it. Its fields and methods are:
//
//	Base        string
//	Generations int           // how many to keep
//	Spacing     time.Duration // the newest must be this old before another is added
//
//	Save(ctx, content []byte, mode fs.FileMode) (saved bool, err error) // durably; not if the newest holds it
//	List() []Generation                                                 // newest first
//	Trim() (removed int, err error)                                     // those past Generations
type Ring = ring.Ring

// A Generation is one plain file in a Ring, with its Path and Time.
type Generation = ring.Generation

// MaxGenerations is the most that a Ring holds.
const MaxGenerations = ring.MaxGenerations

// An Envelope names one file of state whose parts are saved and loaded together or not at all.
// Its seal detects damage; it is no defence against someone who can write the file. Its fields and methods are:
//
//	Path, Schema string
//	Version      int
//	BoundTo      string // what the state describes, such as a repository
//
//	Save(ctx, Parts) error // atomic and durable
//	Load() (Parts, error)  // only fs.ErrNotExist means "start fresh"; else see [EnvelopeError]
type Envelope = ring.Envelope

// Parts is an envelope's content: a map from names to bytes.
type Parts = ring.Parts

// An EnvelopeError reports the Path of an envelope that exists but cannot be trusted, and the Reason.
type EnvelopeError = ring.EnvelopeError

// The reasons for which Load refuses an envelope.
var (
	ErrMalformed      = ring.ErrMalformed
	ErrAltered        = ring.ErrAltered
	ErrUnknownVersion = ring.ErrUnknownVersion
	ErrBoundElsewhere = ring.ErrBoundElsewhere
)
