package judge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestWhatLeavesSightIsListed(t *testing.T) {
	r := audittest.Fixture(gittest.Txtar(`
-- project/index.js --
import { wrap } from 'elsewhere'
import { own } from './own.js'
export const inject = ['jobs']
export function apply(ctx, config) {
  wrap(ctx)
  config.use(1, ctx.jobs)
  ctx[config.name].start()
  ctx.on(config.event, () => {})
  own(ctx.jobs)
  console.log(ctx.jobs)
  wrap(ctx.jobs.count)
  globalThis.debug = ctx
  wrap({ ctx })
  ctx.jobs[config.method]()
  ctx.on('job/ended', job => wrap(job, job.name, job.name.trim()))
}
-- project/own.js --
export function own(jobs) {}
`)).Run(t).Compat(t)
	var got []string
	for _, u := range r.Read.Unfollowed {
		got = append(got, u.String()+" "+u.What)
	}
	assert.Equal(t, []string{
		"index.js:5 a context is given to wrap, which was not read",
		"index.js:6 ctx.jobs is given to use, which was not read",
		"index.js:7 a context is asked for a computed name",
		"index.js:8 a context is asked for a computed name",
		"index.js:12 a context is stored in an object that is not followed",
		"index.js:13 a context is given to wrap, which was not read",
		"index.js:14 ctx.jobs is asked for a computed name",
		"index.js:15 (parameter 1 of 'job/ended') is given to wrap, which was not read",
	}, got)
}
