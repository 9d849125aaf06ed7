package rows

import (
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
)

// ConfigInCode checks the config that ctx.plugin is given for one of the Harness's plugins, as if a row gave it.
func ConfigInCode(pass *analysis.Pass, u analysis.Use) {
	if u.Spread || !pass.To.Resolve(u.Of).Found() {
		return
	}
	given := project.SettingEntry{At: u.At, Setting: &project.Setting{Kind: project.NullSetting}}
	if len(u.Args) > 0 {
		given.Setting = u.Args[0].Setting()
	}
	specifier := u.Root().Name
	now, _ := schemaOf(pass, pass.To, specifier)
	before, _ := schemaOf(pass, pass.From, specifier)
	for _, m := range loader.Misfits(given, now, before) {
		pass.Report(explainMisfit(pass, m, false, specifier))
	}
}
