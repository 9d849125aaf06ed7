package usage_test

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/project"
)

func ExampleRead() {
	dir, err := project.Open("testdata/plugin")
	if err != nil {
		panic(err)
	}
	defer dir.Close()
	uses, err := usage.Read(context.Background(), dir)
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
