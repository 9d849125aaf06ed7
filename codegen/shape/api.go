package shape

// An API is what one commit of the Harness persists and sends. Its lists are in byte order of name.
type API struct {
	// Header is the shape of a Session's header.
	Header *Shape
	// Records are the types of record in a Session, each with its data as Input.
	// PluginRecords are those that the Harness's own experimental plugins write.
	Records, PluginRecords []Message
	// Requests and Notifications are the methods of the SDK protocol, each with its params as Input.
	// HostRequests are the requests that the Harness sends.
	Requests, Notifications, HostRequests []Message
	// Endpoints are the Remote endpoints, each with an object of its arguments as Input.
	Endpoints []Message
	// Errors are the codes with which an endpoint fails, each with its details as Input.
	Errors []Message
	// Events are the forwarded events. One that waits for an answer has its request as Input, and any
	// other an object of its arguments.
	Events []Message
}

// A Message is a name on the wire or in a log, and what goes with it.
type Message struct {
	Name string
	// File is the file of the Harness that declares it, and Doc the text of its doc comment.
	File, Doc string
	// Result is nil for what gets no answer.
	Input, Result *Shape
	// Stream is set if the answer is a stream of results.
	Stream bool
	// Uplink is each item that the client may send on that stream, or nil.
	Uplink *Shape
	// Positional is set if the fields of Input are sent as an array.
	Positional bool
}
