// Echo decodes JSON with generated types, and encodes it again. Each line of its input is a kind, a
// name and the JSON, with tabs between. Each line of its output is the JSON, a tab and any error.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		parts := strings.SplitN(lines.Text(), "\t", 3)
		value, err := decode(parts[0], parts[1], []byte(parts[2]))
		text, failure := json.Marshal(value)
		fault := ""
		switch {
		case failure != nil:
			panic(failure)
		case errors.Is(err, ErrUnknownRecord), errors.Is(err, ErrUnknownNotification):
			fault = "unknown"
		case err != nil:
			fault = err.Error()
		}
		fmt.Printf("%s\t%s\n", text, fault)
	}
}

func decode(kind, name string, data []byte) (any, error) {
	switch kind {
	case "record":
		return DecodeRecord(name, data)
	case "notification":
		return DecodeNotification(name, data)
	}
	header := new(SessionHeader)
	return header, json.Unmarshal(data, header)
}
