package contract_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// typesOf generates the types of any commit, for the package main and under the baseline's contract.
func typesOf(t testing.TB, commit *git.Commit) *codegen.Types {
	s, err := harness.NewReader(nil).Open(t.Context(), commit)
	require.NoError(t, err)
	api, err := payload.Read(s)
	require.NoError(t, err)
	types, err := codegen.GenerateTypes(api, contracts.MustParse(baseline.JSON), "main")
	require.NoError(t, err)
	return types
}

// module writes a module of the oldest Go that the types are for, with them, a contract and a program.
func module(t testing.TB, types *codegen.Types, program string) string {
	contract, err := codegen.Generate(contracts.MustParse(baseline.JSON), codegen.Options{Package: "main"})
	require.NoError(t, err)
	return audittest.Write(t, gittest.Files{
		"go.mod": "module example.com/host\n\ngo 1.21\n", "main.go": program,
		codegen.DefaultFile: string(contract), codegen.TypesFile: types.Source,
	})
}

// source returns a file of a program that uses generated types.
func source(t testing.TB, name string) string {
	programs := audittest.Read(t, "testdata/programs.txtar")
	require.Contains(t, programs, name)
	return programs[name]
}

func run(t testing.TB, dir, input string, command ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// A sample is some JSON, and what to decode it as: a "record", a "notification" or the "header".
type sample struct{ kind, name, text, from string }

// echo compiles the types, and checks that they lose nothing of a sample that they know. It returns the error for each, or "".
func echo(t *testing.T, types *codegen.Types, samples []sample) []string {
	var input strings.Builder
	for _, s := range samples {
		input.WriteString(s.kind + "\t" + s.name + "\t" + s.text + "\n")
	}
	dir := module(t, types, source(t, "echo/main.go"))
	out, err := run(t, dir, "", "go", "vet")
	require.NoError(t, err, out)
	out, err = run(t, dir, input.String(), "go", "run", ".")
	require.NoError(t, err, out)
	answers := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	require.Len(t, answers, len(samples))
	for i, s := range samples {
		var text string
		if text, answers[i], _ = strings.Cut(answers[i], "\t"); answers[i] != "unknown" {
			require.JSONEq(t, s.text, text, "%s in %s: %s", s.name, s.from, answers[i])
		}
	}
	return answers
}
