// Calls uses the types of later.txtar against a caller that prints what it is sent.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// A canned answers each call with its text, and echoes what a stream is sent.
type canned string

func (c canned) Call(_ context.Context, endpoint string, args any) (json.RawMessage, error) {
	text, err := json.Marshal(args)
	if fmt.Printf("%s %s: ", endpoint, text); c == "fail" {
		err = io.EOF
	}
	return json.RawMessage(c), err
}

func (c canned) Stream(ctx context.Context, endpoint string, args any, input func(func(any) bool)) func(func(json.RawMessage, error) bool) {
	return func(yield func(json.RawMessage, error) bool) {
		if first, err := c.Call(ctx, endpoint, args); yield(first, err) && input != nil {
			input(func(item any) bool { return yield(json.Marshal(item)) })
		}
	}
}

func main() {
	ctx := context.Background()
	api := func(reply canned) Endpoints { return NewEndpoints(reply) }

	blob, err := api(`{"data":"aGk="}`).FilesRead(ctx, NewFilesReadArgs("a"))
	again, _ := json.Marshal(blob)
	fmt.Println(string(blob.Data), blob.Preview == nil, string(again), err)
	_, err = api(`{"data":"?"}`).FilesRead(ctx, FilesReadArgs{})
	fmt.Println(errors.Is(err, ErrMismatch))
	_, err = api("fail").FilesRead(ctx, FilesReadArgs{})
	fmt.Println(err == io.EOF)
	size, err := api(`{"value":2}`).FilesSize(ctx, FilesSizeArgs{Style: &Style{Format: &StyleFormat{}}})
	fmt.Println(size.Value, err)
	fmt.Println(api("").NotesClear(ctx, NotesClearArgs{}))
	fmt.Println(api("").NotesFind(ctx, NotesFindArgs{}))
	_, err = api("").FilesRead(ctx, FilesReadArgs{})
	fmt.Println(err != nil)

	api("true").FilesWatch(ctx, FilesWatchArgs{})(func(changed bool, err error) bool {
		fmt.Println(changed, err)
		return true
	})
	keys := func(yield func(Key) bool) {
		for i := 1.0; yield(Key{Resize: &KeyResize{Columns: i}}); i++ {
		}
	}
	api(`{"kind":"new"}`).FilesEdit(ctx, NewFilesEditArgs("a"), keys)(func(key Key, err error) bool {
		fmt.Println(key.Which(), key, err)
		return key.Resize == nil
	})

	details, err := DecodeDetails(CodeFileNotFound, []byte(`{"path":"a"}`))
	fmt.Println(details.(*FileNotFoundDetails).Path, err)
	event, err := DecodeEvent(EventFileChanged, []byte(`["a", 3, "a later argument"]`))
	fmt.Println(event.(*FileChangedPayload).Path, *event.(*FileChangedPayload).Size, err)
	event, err = DecodeEvent(EventFileConfirm, []byte(`{"note":{"ofAnotherKind":true}}`))
	fmt.Println(event.(*FileConfirmPayload).Note.OfAnotherKind, FileConfirmResultYes, err)
	_, err = DecodeEvent("file/local", []byte(`[]`))
	fmt.Println(errors.Is(err, ErrUnknownEvent))
	request, err := DecodeHostRequest(MethodApprovalRequest, []byte(`{"tool":"bash"}`))
	fmt.Println(request.(*ApprovalRequestParams).Tool, NewApprovalRequestResult(true).Allowed, MethodQuestionAsk, err)
	record, err := DecodeRecord(RecordPluginAddonSeen, []byte(`{"times":2}`))
	fmt.Println(record.(*PluginAddonSeenData).Times, err)
}
