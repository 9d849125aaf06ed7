export const inject = ['sessionPersistence']

export function apply(ctx) {
  ctx.on('session/created', session => ctx.sessionPersistence.stat(session.id))
}
