package codec

import (
	"context"
	"encoding/json"
	"fmt"
)

// An EndpointCaller sends calls to a Harness. The Harness of package dshclient is one.
type EndpointCaller interface {
	// Call sends args as JSON and returns the result, which is empty if there is none.
	Call(ctx context.Context, endpoint string, args any) (json.RawMessage, error)
	// Stream sends args and then each item of input, which may be nil, and yields the results.
	Stream(ctx context.Context, endpoint string, args any, input func(yield func(any) bool)) func(yield func(json.RawMessage, error) bool)
}

// Endpoints has a method for each Remote endpoint, and returns the caller's errors as they are. The
// method of a stream returns an iterator, which opens the stream each time that it is ranged over.
type Endpoints struct{ caller EndpointCaller }

// NewEndpoints returns the endpoints of the Harness that caller reaches.
func NewEndpoints(caller EndpointCaller) Endpoints { return Endpoints{caller} }

// dshResult decodes a result, unless the call failed. After ErrMismatch it holds all that fits.
func dshResult[Out any](endpoint string, data json.RawMessage, err error) (result Out, _ error) {
	if err != nil {
		return result, err
	}
	if len(data) == 0 {
		data = json.RawMessage("null")
	}
	if _, err := dshDecode(data, &result); err != nil {
		return result, fmt.Errorf("the result of %s: %w", endpoint, err)
	}
	return result, nil
}

func dshCall[Out any](ctx context.Context, e Endpoints, endpoint string, args any) (Out, error) {
	data, err := e.caller.Call(ctx, endpoint, args)
	return dshResult[Out](endpoint, data, err)
}

func dshStream[Out, In any](ctx context.Context, e Endpoints, endpoint string, args any, input func(func(In) bool)) func(func(Out, error) bool) {
	var items func(yield func(any) bool)
	if input != nil {
		items = func(yield func(any) bool) { input(func(item In) bool { return yield(item) }) }
	}
	return func(yield func(Out, error) bool) {
		e.caller.Stream(ctx, endpoint, args, items)(func(data json.RawMessage, err error) bool {
			return yield(dshResult[Out](endpoint, data, err))
		})
	}
}

var _ = dshStream[any, any] // A commit may have no stream.

// dshNamed turns an array of arguments into an object with those keys. Other text stays as it is.
func dshNamed(data []byte, keys ...string) []byte {
	var args []json.RawMessage
	if json.Unmarshal(data, &args) != nil {
		return data
	}
	object := dshEncoder{out: []byte("{")}
	for i, arg := range args[:min(len(args), len(keys))] {
		object.comma()
		object.out = append(append(dshQuote(object.out, keys[i]), ':'), arg...)
	}
	return append(object.out, '}')
}
