// Go-host is a small host on DeepSeek Harness. It attaches to a dev session
// with the contract that dshlock generated from its lock:
//
//	go generate
//	go run .
//
// The server is its own, on loopback. With -server-protocol 2, that server
// answers with a version outside the contract, and the host refuses it.
package main

//go:generate go tool dshlock generate

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/devsession"
)

// This host reads assistant/chunk records, so it must not compile against a
// commit that has none.
const _ = CapabilityChunkRecords

func main() {
	log.SetFlags(0)
	protocol := flag.Int("server-protocol", 1, "the protocol version that the server answers with")
	flag.Parse()
	cloud := startCloud(*protocol)
	err := run(context.Background(), cloud.URL)
	cloud.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	fmt.Printf("DSH %s at %.7s, Session format %d\n", Version, Commit, SessionFormatVersion)
	client, err := devsession.New(devsession.Config{BaseURL: url, Contract: contracts.MustParse(JSON)})
	if err != nil {
		return err
	}
	session, err := client.Create(ctx, devsession.Request{Task: "Which DSH is this?", Tools: []string{"dsh_version"}})
	if err != nil {
		return err
	}
	defer session.Close()
	fmt.Printf("attached to %s, protocol v%d\n", session.ID, session.ProtocolVersion)

	for frame, err := range session.Frames(ctx) {
		if err != nil {
			return err
		}
		switch frame.Type {
		case devsession.FrameToolCall:
			fmt.Println("running", frame.Call.Name)
			if err := session.SendToolResult(ctx, devsession.ToolResult{CallID: frame.Call.ID, Output: Version}); err != nil {
				return err
			}
		case devsession.FrameDelta:
			fmt.Println(frame.Text)
		}
	}
	return nil
}
