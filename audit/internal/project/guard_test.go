package project

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// byName answers for a commit that has what is called "has", lacks what is called "lacks", and may have anything else.
func byName(p Probe) Truth {
	switch {
	case strings.HasSuffix(p.Ref.Name, "has"):
		return Yes
	case strings.HasSuffix(p.Ref.Name, "lacks"):
		return No
	}
	return Maybe
}

// In each body, every ctx.dead stands in a branch that is not taken, and no ctx.live does.
func TestATestOfTheHarnessDecidesWhichBranchRuns(t *testing.T) {
	for _, body := range []string{
		"if (ctx.a.has) ctx.live; else ctx.dead; ctx.live",
		"if (ctx.a.lacks) { ctx.dead } else if (ctx.a.has) { ctx.live } else { ctx.dead }",
		"if (ctx.a.other) ctx.live; else ctx.live",
		"typeof ctx.a.has === 'function' ? ctx.live : ctx.dead",
		"'function' != typeof ctx.a.lacks ? ctx.live : ctx.dead",
		"typeof ctx.a.lacks < 'u' && ctx.dead; typeof ctx.a.lacks > 'u' && ctx.live",
		"typeof ctx.a.has === 'object' ? ctx.live : ctx.live; typeof ctx.a.lacks === 'object' && ctx.dead",
		"void 0 !== ctx.a.lacks && ctx.dead; ctx.a.has == null && ctx.dead; ctx.a.lacks !== null && ctx.live",
		"if ('has' in ctx.a) ctx.live; else ctx.dead",
		"ctx.a.has || ctx.dead; ctx.a.has ?? ctx.dead; ctx.a.lacks ?? ctx.live",
		"ctx.a.lacks?.(ctx.dead); ctx.live",
		"if (config.on && ctx.a.has) ctx.live; else ctx.live",
		"if (config.on && ctx.a.lacks) ctx.dead; else ctx.live",
		"if (config.on || ctx.a.has) ctx.live; else ctx.dead",
		"if (ctx.a.lacks && x || ctx.a.has) ctx.live; else ctx.dead",
		"if (!(ctx.a.has && !ctx.a.lacks)) ctx.dead",
		"if (!ctx.a.has) return; ctx.live",
		"if (ctx.a.has) { ctx.live; return } ctx.dead",
		"if (ctx.a.has) { if (x) return } ctx.live",
		"if (!ctx.a.lacks) throw new Error(ctx.live); ctx.dead",
		"if (ctx.a.lacks) log(); else { return } ctx.dead",
		"if (Array.isArray(ctx.a.lacks) || ctx.a.lacks instanceof Map || ctx.a.lacks === true) ctx.dead; else ctx.live",
		"if (Array.isArray(ctx.a.has)) ctx.live; else ctx.live",
		"if (Object.hasOwn(ctx.a, 'lacks') || ctx.a.hasOwnProperty('lacks')) ctx.dead",
		"if (x) log(); else if (ctx.a.has) return; ctx.live",
		"for (const x of y) { if (ctx.a.has) continue; ctx.dead } ctx.live",
		"switch (x) { case 1: if (ctx.a.has) break; ctx.dead; case 2: ctx.live }",
		"if (ctx.a.lacks) later(() => ctx.dead)",
		"const modern = typeof ctx.a.has === 'function'; if (!modern) ctx.dead",
		"const { has } = ctx.a; if (!has) ctx.dead",
		"const can = { on: Boolean((ctx.a as any).has) }; if (!can.on) ctx.dead",
		"function can(c) { try { return !!c.a.has } catch { return false } } if (!can(ctx)) ctx.dead",
		"const old = c => c.dead; if (!ctx.a.has) old(ctx)",
		"const both = c => c.live; if (!ctx.a.has) both(ctx); else both(ctx)",
		"const given = () => ctx.live; if (!ctx.a.has) given(); later(given)",
		"function again(c) { c.live; if (c.a.lacks) again(c) } again(ctx)",
		"let lazy; if (!lazy) { lazy = ctx.a.has; ctx.live }",
		"let lazy = ctx.a.has; later(() => { lazy = null }); if (!lazy) ctx.live",
		"let found; found = ctx.a.lacks; if (found) ctx.dead",
		"if (ctx.get('lacks')) ctx.dead",
		"if (ctx.slots.spec('a.lacks') === undefined) ctx.live; else ctx.dead",
		"try { await import('@deepseek-ai/has'); ctx.live } catch { ctx.dead } ctx.live",
		"try { require('@deepseek-ai/lacks') } catch (e) { ctx.live }",
		"try { ctx.a.has() } catch { ctx.live }",
	} {
		res := scanText("a.ts", "export async function apply(ctx, config) {\n"+body+"\n}")
		require.NoError(t, res.err, body)
		decider, seen := NewDecider(byName), 0
		for _, ref := range res.refs {
			if ref.Name == "dead" || ref.Name == "live" {
				seen++
				assert.Equal(t, ref.Name == "dead", decider.Skips(ref), "column %d of %s", ref.At.Column, body)
			}
		}
		assert.Equal(t, strings.Count(body, ".dead")+strings.Count(body, ".live"), seen, body)
	}
}

func TestAProbeSaysWhatItAsks(t *testing.T) {
	for test, want := range map[string]Question{"ctx.a.b": IsTruthy, "'b' in ctx.a": IsDefined, "typeof ctx.a.b === 'function'": IsFunction} {
		refs := scanText("a.js", "export function apply(ctx) { if ("+test+") ctx.c }").refs
		var asked []Question
		NewDecider(func(p Probe) Truth {
			asked = append(asked, p.Asks)
			return Maybe
		}).Skips(refs[slices.IndexFunc(refs, func(r *Ref) bool { return r.Name == "c" })])
		assert.Equal(t, []Question{want}, asked, test)
	}
}
