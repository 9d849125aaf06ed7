package ts_test

import (
	"fmt"
	"log"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func Example() {
	file, err := ts.Tokenize("store.ts", []byte(`
export class Store {
  async open(id: string, retries = 3): Promise<Handle> { return connect(id) }
}`))
	if err != nil {
		log.Fatal(err)
	}
	module, err := file.Module()
	if err != nil {
		log.Fatal(err)
	}
	open := module.Decls[0].Members[0]
	fmt.Println(open.Line, open.Signature())
	fmt.Println(open.Arity())
	// Output:
	// 3 open(id: string, retries?): Promise<Handle>
	// 1 2
}
