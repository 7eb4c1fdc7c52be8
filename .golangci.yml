version: "2"
run:
  build-tags: [failpoints, bench]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  settings:
    errcheck:
      # Closing what was only read, and removing what is temporary, cannot lose anything.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*github.com/go-git/go-git/v5/plumbing/format/objfile.Reader).Close
        - os.Remove
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # These add to an error and return it, for chaining.
        - (*github.com/cotenant/cotenant/internal/system/failure.Error).Fix
        - (*github.com/cotenant/cotenant/internal/system/failure.Error).Show
        - (*github.com/cotenant/cotenant/internal/system/failure.Error).About
        - (*github.com/cotenant/cotenant/internal/system/failure.Error).WithOutcome
        - (*github.com/cotenant/cotenant/internal/system/failure.Error).AskThePerson
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
