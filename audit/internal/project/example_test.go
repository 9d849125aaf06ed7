package project_test

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/files/confined"
)

func ExampleOpen() {
	dir, err := confined.Open("testdata/plugin")
	if err != nil {
		panic(err)
	}
	defer dir.Close()
	survey, err := project.Open(context.Background(), dir, project.Options{})
	if err != nil {
		panic(err)
	}
	for _, ref := range survey.Project().Refs {
		fmt.Println(ref.Place(), ref, "optional:", ref.Optional)
	}
	// Output:
	// index.js:2 ctx.commands optional: true
	// index.js:3 ctx.commands.list optional: false
	// index.js:3 ctx.commands.list() optional: false
}
