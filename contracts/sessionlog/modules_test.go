package sessionlog_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUsersLinkOnlyTheModulesThatTheManualNames(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	require.NoError(t, err)
	named := []string{"github.com/dshlock/dshlock", "github.com/go-json-experiment/json", "github.com/klauspost/compress"}
	assert.Subset(t, named, strings.Fields(string(output)))
}
