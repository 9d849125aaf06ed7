package sessionlog_test

import (
	"fmt"
	"log"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// A program passes the constant JSON of its own generated contract, and $DSH_HOME/sessions.
func Example() {
	folders, err := sessionlog.List("testdata/sessions")
	if err != nil {
		log.Fatal(err)
	}
	for _, folder := range folders {
		if err := printSession(folder, contracts.MustParse(baseline.JSON)); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// Session hello in /work
	// 0 turn/start {"turn":1}
	// 1 assistant/chunk {"turn":1,"step":1,"chunk":{"type":"text-delta","index":0,"text":"Hel"}}
	// 2 assistant/chunk {"turn":1,"step":1,"chunk":{"type":"text-delta","index":0,"text":"lo"}}
	// 3 assistant/chunk {"turn":1,"step":1,"chunk":{"type":"text-delta","index":0,"text":"!"}}
	// The last write is not finished.
}

func printSession(folder string, contract *contracts.Contract) error {
	session, err := sessionlog.Open(folder, contract)
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()

	fmt.Println("Session", session.Header.ID, "in", session.Header.Cwd)
	for record, err := range session.Records() {
		if err != nil {
			return err
		}
		fmt.Println(record.Seq, record.Type, string(record.Data))
	}
	if session.Torn() {
		fmt.Println("The last write is not finished.")
	}
	return nil
}
