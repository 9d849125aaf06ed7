package shape

// An API is what one commit of the Harness persists and sends. Its lists are in byte order of name.
type API struct {
	// Header is the shape of a Session's header.
	Header *Shape
	// Records are the types of record in a Session, each with its data as Input.
	Records []Message
	// Requests and Notifications are the methods of the SDK protocol, each with its params as Input.
	Requests, Notifications []Message
	// Endpoints are the Remote endpoints, each with an object of its arguments as Input.
	Endpoints []Message
}

// A Message is a name on the wire or in a log, and what goes with it.
type Message struct {
	Name string
	// File is the file of the Harness that declares it.
	File string
	// Result is nil for what gets no answer.
	Input, Result *Shape
	// Stream is set if the answer is a stream of results.
	Stream bool
}
