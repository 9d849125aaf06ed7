package audit_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const examplePlugin = "../testdata/plugin"

// This checks the project in the working folder against the newest release that was fetched.
func Example() {
	ctx := context.Background()
	p, err := audit.Open(ctx, audit.Options{Dir: ".", Cache: cache.Open()})
	if err != nil {
		panic(err)
	}
	defer p.Close()
	r, err := p.Compat(ctx, audit.CompatOptions{To: "latest"})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s; findings: %d\n", r.Status(), len(r.Findings))
}

func ExampleProject_Resolve() {
	ctx := context.Background()
	p, err := audit.Open(ctx, audit.Options{Dir: examplePlugin})
	if err != nil {
		log.Fatal(err)
	}
	r, err := p.Resolve(ctx)
	p.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Status(), r.Standing, r.Commit)
	// Output: passed baseline a66e4702047846cdaa10c66c9d3df3951f5ea70d
}

func BenchmarkVerifyOffline(b *testing.B) {
	for b.Loop() {
		p, err := audit.Open(b.Context(), audit.Options{Dir: examplePlugin})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := p.Verify(b.Context(), audit.VerifyOptions{}); err != nil {
			b.Fatal(err)
		}
		p.Close()
	}
}
