package devsession_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
	"github.com/dshlock/dshlock/contracts/devsession"
)

func Example() {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, "data: {\"type\":\"delta\",\"text\":\"Hello.\"}\n\ndata: {\"type\":\"done\"}\n\n")
		} else {
			fmt.Fprint(w, `{"session_id":"s1","protocol_version":1}`)
		}
	}))
	defer cloud.Close()

	ctx := context.Background()
	client, err := devsession.New(devsession.Config{BaseURL: cloud.URL, Contract: contracts.MustParse(baseline.JSON)})
	if err != nil {
		panic(err)
	}
	session, err := client.Create(ctx, devsession.Request{Task: "Say hello."})
	if err != nil {
		panic(err)
	}
	defer session.Close()
	for frame, err := range session.Frames(ctx) {
		if err != nil {
			panic(err)
		}
		fmt.Print(frame.Text)
	}
	// Output: Hello.
}

func ExampleCheck() {
	_, err := devsession.Check([]byte(`{"session_id":"s1","protocol_version":2}`), baseline.DevSessionProtocolVersions())
	fmt.Println(err)
	// Output:
	// devsession: the server speaks protocol v2, and this client v1; upgrade this client to a build whose contract names the server's version, or upgrade the server
}
