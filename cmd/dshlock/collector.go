package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets the heap grow by a fixed room between garbage collections,
// or by half if that is more. By default a short run would spend a tenth of its
// time collecting, and a large one would take twice the memory that it uses.
func paceCollector() {
	const (
		room         = 80 << 20
		smallestHeap = 4 << 20 // that the runtime reckons with
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(struct{})
	pace = func(struct{}) {
		metrics.Read(live)
		debug.SetGCPercent(max(50, int(100*room/max(smallestHeap, live[0].Value.Uint64()))))
		runtime.AddCleanup(new([64]byte), pace, struct{}{}) // it runs after the next collection
	}
	pace(struct{}{})
}
