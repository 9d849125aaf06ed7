import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-session-persistence'

export const name = 'session-export'
export const inject = ['sessionPersistence']

export function apply(ctx: Context) {
  ctx.provide('sessionExport', async (id: never) => {
    const session = await ctx.sessionPersistence.load(id)
    return JSON.stringify(session)
  })
}
