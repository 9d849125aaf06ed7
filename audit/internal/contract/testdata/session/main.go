// Session calls the session endpoints of a running release through generated code, and panics where an
// answer is not as expected. Its arguments are the release's version, its program and any patches.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/dshclient"
)

var (
	ctx = context.Background()
	api Endpoints
	// later calls what only a later release has.
	later = func(SessionID) {}
)

func must[T any](value T, err error) T {
	expect(err == nil, err)
	return value
}

func expect(ok bool, got any) {
	if !ok {
		panic(fmt.Sprintf("unexpected: %+v", got))
	}
}

// fails prints the code with which a call failed.
func fails[T any](_ T, err error) {
	remote, ok := errors.AsType[*dshclient.RemoteError](err)
	expect(ok, err)
	fmt.Println(remote.Code)
}

func main() {
	workspace := must(os.Getwd())
	h := must(dshclient.Start(ctx, &contracts.Contract{Version: os.Args[1]}, dshclient.Options{Command: os.Args[2], Patches: os.Args[3:], Transport: dshclient.Web}))
	defer h.Close()
	api = NewEndpoints(h)

	id := must(api.SessionCreate(ctx, NewSessionCreateArgs(SessionCreateRequest{Cwd: &workspace}))).SessionID
	model := must(api.SessionModelCatalog(ctx, SessionModelCatalogArgs{})).Default
	must(api.SessionSelectModel(ctx, NewSessionSelectModelArgs(NewSessionSelectModelRequest(model.Provider, model.Model, id))))
	address := SessionAddress{Session: &SessionAddressSession{SessionID: id}}
	lastSeq := runTurn(id, address)

	fmt.Println(must(api.SessionRename(ctx, NewSessionRenameArgs(NewSessionRenameRequest(id, "Greetings")))).Title)
	fork := must(api.SessionFork(ctx, NewSessionForkArgs(NewSessionForkRequest(id)))).SessionID
	list := must(api.SessionList(ctx, SessionListArgs{})).Items
	expect(len(list) == 2 && slices.ContainsFunc(list, func(s SessionSummary) bool { return s.SessionID == fork && *s.ParentSessionID == id }), list)
	page := must(api.SessionPage(ctx, NewSessionPageArgs(NewSessionPageRequest(address, lastSeq))))
	expect(len(page.Records) > 5, page)
	for frame, err := range api.SessionControl(ctx, SessionControlArgs{}) {
		fmt.Println(must(frame, err).Which())
		break
	}
	must(api.SessionCancel(ctx, NewSessionCancelArgs(NewSessionCancelRequest(id))))
	must(api.SessionCanOpenWorkspacePath(ctx, SessionCanOpenWorkspacePathArgs{}))
	later(id)

	// These are given what they must refuse.
	fails(api.SessionSearch(ctx, NewSessionSearchArgs(NewSessionSearchRequest(""))))
	fails(api.SessionOpenWorkspacePath(ctx, NewSessionOpenWorkspacePathArgs(NewSessionOpenWorkspacePathRequest(""))))
	fails(api.SessionRename(ctx, NewSessionRenameArgs(NewSessionRenameRequest("missing", "A title"))))
	fails(api.SessionUpdateQueue(ctx, NewSessionUpdateQueueArgs(NewSessionUpdateQueueRequest(id, "missing", QueueAction{Remove: &QueueActionRemove{}}))))
	attachment := SessionAttachmentRequest{SessionID: id}
	must(0, json.Unmarshal([]byte(`"missing"`), &attachment.AttachmentID))
	fails(api.SessionAttachment(ctx, NewSessionAttachmentArgs(attachment)))
}

// runTurn sends a prompt, prints the reply, and returns the seq of the turn's end.
func runTurn(id SessionID, address SessionAddress) float64 {
	for frame, err := range api.SessionFollow(ctx, NewSessionFollowArgs(NewSessionFollowRequest(address))) {
		if must(frame, err).Snapshot != nil {
			content := []PromptContentPart{{Text: &PromptContentPartText{Text: "hi"}}}
			must(api.SessionPrompt(ctx, NewSessionPromptArgs(NewSessionPromptRequest("first", id, SessionPromptRequestModeQueue, content))))
			continue
		}
		switch event := frame.Event.Event; data := must(DecodeRecord(event.Type, event.Data)).(type) {
		case *AssistantMessageData:
			var text strings.Builder
			for _, block := range data.Message.Content {
				text.WriteString(block.Text.Text)
			}
			fmt.Println(text.String(), data.Usage.InputTokens)
		case *TurnEndData:
			fmt.Println(data.Reason)
			return event.Seq
		}
	}
	panic("the stream ended before the turn")
}
