package main

import (
	"runtime"
	"runtime/debug"
	"syscall"
)

// init asks Linux to back the start of the heap with huge pages, which it gives only on request
// on many machines. Without them, a short run spends a seventh of its time in page faults.
// The runtime has no setting for this, so the heap is grown by a block that is never touched, and then freed.
func init() {
	const size = 256 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // a kernel without them refuses
	runtime.GC()
}
