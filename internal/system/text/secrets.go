package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// secretPatterns are compiled on first use, as start-up is paid on every tool call.
// What a group matches stays, before and after the mask.
var secretPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*`),
		regexp.MustCompile(`(://[^\s/:@]*:)(?:[^\s/]+|\d*[^\s\d/]\S*)(@)`),
		regexp.MustCompile(`(\b[A-Z_]*(?:PASS|SECRET|TOKEN|KEY)[A-Z_]*=|` +
			`\s(?:-u|--user) ?[^\s:]+:|\b(?:mysql|mariadb)\w* (?:\S+ )*?-p)\S+`),
		regexp.MustCompile(`(?i)((?:key|token|secret|passw(?:or)?d|passphrase|pwd|credentials?|auth)` +
			`["']?\s*[:=]\s*)(?:"[^"]*"|'[^']*'|\S+)`),
		regexp.MustCompile(`(?i)(\bbearer |authorization: (?:basic|token) |` +
			`\b(?:password|passphrase|api key|secret|token) is |--(?:password|token|api-key) )\S{6,}`),
		regexp.MustCompile(`\b(?:(?:sk|pk|rk|gh[oprsu]|github_pat|glpat|xox[a-z]|npm|pypi|hf)[-_][\w-]{12,}|` +
			`(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,})`),
	}
})

var longWord = Pattern(`[A-Za-z0-9+/]{20,}=*`)

// MaskSecrets hides what looks like a key, a token or a password.
func MaskSecrets(s string) string {
	const mask = "[masked]"
	for _, pattern := range secretPatterns() {
		s = pattern.ReplaceAllString(s, "${1}"+mask+"${2}")
	}
	return longWord().ReplaceAllStringFunc(s, func(word string) string {
		if looksRandom(word) {
			return mask
		}
		return word
	})
}

// looksRandom tells a key from a long name or a path. A key changes far more often between small letters, capitals
// and digits.
func looksRandom(word string) bool {
	const awsSecretLength = 40
	changes := 0
	for i := 1; i < len(word); i++ {
		previous, next := rune(word[i-1]), rune(word[i])
		turnsUpper := unicode.IsLower(previous) && unicode.IsUpper(next)
		if unicode.IsDigit(previous) != unicode.IsDigit(next) || turnsUpper {
			changes++
		}
	}
	wellMixed := changes*4 >= len(word) && strings.ContainsAny(word, "0123456789")
	likeAWSSecret := len(word) == awsSecretLength && changes >= 6
	return wellMixed || likeAWSSecret
}

// Gist is the start of a prompt or a label on one line, fit to be stored.
func Gist(s string) string {
	return Clip(strings.Join(strings.Fields(MaskSecrets(Clip(s, 2000))), " "), 100)
}
