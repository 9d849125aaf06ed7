package project_test

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/files/confined"
)

func ExampleLoad() {
	dir, err := confined.Open("testdata/plugin")
	if err != nil {
		panic(err)
	}
	defer dir.Close()
	uses, err := project.Load(context.Background(), dir)
	if err != nil {
		panic(err)
	}
	for _, ref := range uses.Refs {
		fmt.Println(ref.Place(), ref, "optional:", ref.Optional)
	}
	// Output:
	// index.js:2 ctx.commands optional: true
	// index.js:3 ctx.commands.list optional: false
	// index.js:3 ctx.commands.list() optional: false
}
