package dshclient_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
	"github.com/dshlock/dshlock/contracts/dshclient"
)

// This needs the baseline's dsh on PATH, and DEEPSEEK_API_KEY.
func Example() {
	ctx := context.Background()
	h, err := dshclient.Start(ctx, contracts.MustParse(baseline.JSON), dshclient.Options{Home: "dsh-home"})
	if err != nil {
		panic(err)
	}
	defer h.Close()
	session, err := h.NewSession(ctx)
	if err != nil {
		panic(err)
	}
	turn, err := session.Run(ctx, "What is in this folder?")
	fmt.Println(turn.Text, err)
}

// Approvals need the Web transport.
func Example_approval() {
	approveTests(context.Background(), baseline.JSON, dshclient.Options{Home: "dsh-home"})
}

func approveTests(ctx context.Context, contract string, options dshclient.Options) {
	options.Transport = dshclient.Web
	options.OnApproval = func(_ context.Context, a dshclient.Approval) bool {
		var call struct{ Command string }
		return a.ToolName == "bash" && json.Unmarshal(a.Arguments, &call) == nil && call.Command == "make test"
	}
	h, err := dshclient.Start(ctx, contracts.MustParse(contract), options)
	if err != nil {
		panic(err) // errors.Is(err, dshclient.ErrOtherRelease), if dsh is not the contract's release
	}
	defer h.Close()
	session, err := h.NewSession(ctx)
	if err != nil {
		panic(err)
	}
	turn, err := session.Run(ctx, "Run the tests.")
	fmt.Println(turn.Text, err)
}
