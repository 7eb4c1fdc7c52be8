package text

import (
	"cmp"
	"testing"
)

func TestMaskSecrets(t *testing.T) {
	for typed, want := range map[string]string{
		"use sk-" + "ant-api03-Ab3dEf6hIj9kLm2n now":                  "use [masked] now",
		"ghp" + "_aaaabbbbccccddddeeee, please":                       "[masked], please",
		"id AKIA" + "ABCDEFGHIJKLMNOP":                                "id [masked]",
		`{"password": "two words"}`:                                   `{"password": [masked]}`,
		"DB_TOKEN=abc; go on":                                         "DB_TOKEN=[masked] go on",
		"curl -H 'Authorization: Bearer abcdef'":                      "curl -H 'Authorization: Bearer [masked]",
		"postgres://ann:hunter2@db/app":                               "postgres://ann:[masked]@db/app",
		"it is 9f86d081884c7d659a2feaa0c55ad015":                      "it is [masked]",
		"here: -----BEGIN RSA " + "PRIVATE KEY-----\nMIIE\nmore":      "here: [masked]",
		"DB_PASS=abc SECRET_KEY_BASE=def":                             "DB_PASS=[masked] SECRET_KEY_BASE=[masked]",
		"curl -u ann:abc x; mysql -u ann -pabc db":                    "curl -u ann:[masked] x; mysql -u ann -p[masked] db",
		"Authorization: Token abc-def":                                "Authorization: Token [masked]",
		"the api key is abc-def":                                      "the api key is [masked]",
		"redis://ann:ab/cd@db":                                        "redis://ann:[masked]@db",
		"it is wKalrXUtnGEMI/K7MDENG/" + "bPxRfiCYABCDEFGHIJ":         "it is [masked]",
		"fix the token parser in src/components/LoginForm2/index.tsx": "",
		"rename AbstractSingletonProxyFactoryBean to task-runner":     "",
		"see https://example.com:8080/a@b":                            "",
	} {
		if got := MaskSecrets(typed); got != cmp.Or(want, typed) {
			t.Errorf("%q became %q", typed, got)
		}
	}
}
