//go:build unix

package bench

import (
	"os"
	"runtime"
	"syscall"
)

func peakMemory(process *os.ProcessState) int64 {
	if process == nil {
		return 0
	}
	peak := int64(process.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // an int32 on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
