package report

import "github.com/dshlock/dshlock/audit/ledger"

// Since is what a review compared its commit with.
type Since struct {
	// Why says why it is that commit or, if there is none, how to get one.
	Why Text
	// Capabilities are those that both commits answer for, and differently.
	Capabilities []ledger.Change
}
