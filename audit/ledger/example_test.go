package ledger_test

import (
	"fmt"

	"github.com/dshlock/dshlock/audit/ledger"
)

func ExampleCompare() {
	alpha4 := ledger.Builtin()[0]
	for _, change := range ledger.Compare(alpha4, ledger.Baseline()).Gained {
		fmt.Println(change)
	}
	// Output:
	// Storage domain reads older versions (domain-compatible-versions): absent -> present
	// Storage unit reads older versions (unit-compatible-versions): absent -> present
	// Back up and skip invalid records (invalid-record-backup): absent -> present
	// Projection cache accepts older versions (projection-cache-compatible-versions): absent -> [3, 4]
}
