package harness_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// This prints how ctx.sessions.flush is declared at a release.
func Example() {
	repo, err := git.Open("../deepseek-harness")
	if err != nil {
		log.Fatal(err)
	}
	commit, err := repo.Commit("dsh-v0.1.1-rc.2")
	if err != nil {
		log.Fatal(err)
	}
	s, err := harness.NewReader(cache.Open()).Open(context.Background(), commit)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Save()

	flush := s.Members(s.Services(ledger.Host).Get("sessions")).Get("flush")
	fmt.Println(flush.State, flush.Signatures())
}

func ExampleSplitSpecifier() {
	fmt.Println(npm.SplitSpecifier("@deepseek-ai/dsh-session/types"))
	// Output: @deepseek-ai/dsh-session ./types
}
