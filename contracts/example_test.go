package contracts_test

import (
	"fmt"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/baseline"
)

func Example() {
	c := contracts.MustParse(baseline.JSON) // in a project: its own generated JSON
	unit := contracts.Unit{Version: 5, CompatibleVersions: []int{3, 4}}
	fmt.Println(c.Readable(contracts.PerRecord, unit, 4))
	fmt.Println(c.Readable(contracts.SQLite, unit, 4))
	fmt.Println(c.OpenSession(2))
	fmt.Println(c.KeepsUnknownEvent(baseline.SessionFormatVersion, true))
	// Output:
	// yes
	// no
	// refused
	// yes
}
