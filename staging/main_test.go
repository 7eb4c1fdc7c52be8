package staging_test

import (
	"os"
	"strings"
	"testing"
)

// TestMain keeps the examples away from the git configuration and repository of whoever runs them.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "COTENANT_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}
