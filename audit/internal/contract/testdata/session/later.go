package main

import (
	"os"
	"strings"
)

func init() {
	later = func(id SessionID) {
		must(api.SessionProjections(ctx, NewSessionProjectionsArgs(NewSessionProjectionsRequest(id))))
		must(0, api.SessionInitializeDefaultModel(ctx, SessionInitializeDefaultModelArgs{}))
		must(api.SessionWorkspacePathApplications(ctx, NewSessionWorkspacePathApplicationsArgs(NewSessionWorkspacePathApplicationsArgsRequest("."))))

		const content = "\x00\xff bytes"
		must(0, os.WriteFile("data.bin", []byte(content), 0o600))
		file := must(api.WorkspaceFilesReadBytes(ctx, NewWorkspaceFilesReadBytesArgs(id, "data.bin", WorkspaceByteReadOptions{})))
		expect(string(file.Data) == content, file)

		terminal := must(api.TerminalCreate(ctx, NewTerminalCreateArgs(id, NewTerminalCreateRequest("first", 80, 24)))).ID
		typed := func(yield func(TerminalAttachInput) bool) {
			yield(TerminalInput{Write: new(NewTerminalInputWrite(1, "echo $((6*7))th\n"))})
		}
		var screen string
		for frame, err := range api.TerminalAttach(ctx, NewTerminalAttachArgs(id, terminal), typed) {
			if must(frame, err).Output != nil {
				screen += frame.Output.Data
			}
			if strings.Contains(screen, "42th") {
				return
			}
		}
		panic("the terminal did not run what was typed: " + screen)
	}
}
