//go:build types

// Usage sums the tokens in each Session under a folder, with the types of the
// locked commit. Those are made from the Harness's source, so this part of the
// example is behind a build tag:
//
//	go tool dshlock fetch
//	go generate -tags types ./usage
//	go run -tags types ./usage FOLDER
package main

//go:generate go tool dshlock generate --types

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/sessionlog"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: usage FOLDER")
	}
	folders, err := sessionlog.List(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for _, folder := range folders {
		if err := report(folder); err != nil {
			log.Fatal(err)
		}
	}
}

func report(folder string) error {
	session, err := sessionlog.Open(folder, contracts.MustParse(JSON))
	if err != nil {
		return err
	}
	defer session.Close()
	var in, out float64
	for record, err := range session.Records() {
		if err != nil {
			return err
		}
		// A fork starts with copies of its parent's records, which were paid for there.
		if record.Type != RecordAssistantMessage || record.Inherited {
			continue
		}
		data, err := DecodeRecord(record.Type, record.Data)
		if err != nil {
			return err
		}
		if usage := data.(*AssistantMessageData).Usage; usage != nil {
			// InputTokens leaves out the cached input, which is most of a long Session's.
			in += usage.InputTokens + orZero(usage.CacheReadTokens) + orZero(usage.CacheWriteTokens)
			out += usage.OutputTokens
		}
	}

	// This line compiles only against a commit whose endpoint takes these three arguments.
	args, err := json.Marshal(NewCommandsExecuteArgs(SessionID(session.Header.ID), "/compact", nil))
	if err != nil {
		return err
	}
	fmt.Printf("%.0f tokens in, %.0f out; to compact, call %s with %s\n", in, out, EndpointCommandsExecute, args)
	return nil
}

func orZero(count *float64) float64 {
	if count == nil {
		return 0
	}
	return *count
}
