package loader

import "github.com/dshlock/dshlock/internal/diag"

// The kinds of finding that the rules about one project's rows share.
var (
	CodeRowRemoved = diag.Uses.Declare("row-removed",
		"A cordis file patches a row that none of the Harness's bundles has, by its id or by its `name`.",
		"The loader skips such a patch, unless another plugin adds the row. So a renamed row runs with its",
		"default settings, even if the patch disabled it. In a patch, `name` adds no row: it is a guard, and the",
		"patch is skipped if the row loads anything else.")
	CodeRowTaken = diag.Uses.Declare("row-taken",
		"A cordis file adds a row with an id that another row has.",
		"The loader refuses that, or lets the later row take the place of the earlier. Outside a profile it is an error",
		"only where the loader refuses, and the other row is in the same list or in a bundle that every new profile has.")
	CodeConfigRejected = diag.Uses.Declare("config-rejected",
		"The `config` of a cordis row does not fit the schema of the package that the row loads.",
		"A required key is missing, or a value has the wrong type, is none of those listed, or is out of",
		"range. The row then fails to load. A patch replaces a row's whole config, so it must repeat every",
		"required key. `!!js` values and disabled rows are not checked.")
)

var (
	codeBundleMissing  = diag.Uses.Declare("bundle-missing", "A profile lists, in `dsh.profile.bundles`, a package that is not there, or is no bundle.")
	codePatchRejected  = diag.Uses.Declare("patch-rejected", "The loader cannot use a file of patches, which must be one YAML list of mappings.")
	codeModuleMissing  = diag.Uses.Declare("module-missing", "A row's module, or one that it imports as it loads, is neither installed nor the Harness's.")
	codeRowWaits       = diag.Uses.Declare("row-waits", "A row waits for a service that no row of the profile provides, so it never starts.")
	codeNameTaken      = diag.Uses.Declare("name-taken", "Two plugins register a command, or a tool, of one name. The second to start throws.")
	codeHostCopy       = diag.Uses.Declare("host-copy", "A profile holds a copy of a package that one of the Harness's own rows loads, which finds the copy first.")
	codeHomeUnreadable = diag.Uses.Declare("home-unreadable", "The commit refuses or ignores credentials, presets or settings that lie in DSH's home.")
)
