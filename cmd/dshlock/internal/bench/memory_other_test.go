//go:build !unix

package bench

import "os"

func peakMemory(*os.ProcessState) int64 { return 0 }
