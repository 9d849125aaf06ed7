package parallel

import "sync"

// Start begins some work, and returns the function that waits for its result.
// That function may be called any number of times.
func Start[T any](work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	go result() //nolint:errcheck // whoever waits gets the error
	return result
}
