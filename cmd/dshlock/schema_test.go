package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// sarifVariable names a copy of OASIS's sarif-schema-2.1.0.json.
const sarifVariable = "DSHLOCK_TEST_SARIF_SCHEMA"

// valid SCHEMA FILE checks a file against "report", "dsh-reviews" or "sarif".
func valid(ts *testscript.TestScript, _ bool, args []string) {
	path := filepath.Join("..", "..", "schemas", args[0]+".schema.json")
	if args[0] == "sarif" {
		path = os.Getenv(sarifVariable)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	ts.Check(err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile(args[1])))
	ts.Check(err)
	ts.Check(schema.Validate(value))
}
