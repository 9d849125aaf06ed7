// Has the release fork a stored Session, and add a record to the fork, whose id is "fork". See dshtest.Home.Inside.
export default async function (ctx, _, id) {
  const storage = ctx.sessionPersistence, sessions = ctx.get('sessions')
  const { events } = await (storage.open ? (await storage.open(id, 'read')).read() : storage.load(id))
  const fork = sessions.fork(sessions.create(id, { seed: events, meta: { cwd: process.cwd() } }), undefined, 'fork')
  fork.append('turn/start', { turn: 2 })
  if (storage.open) {
    // Such a release stores only what an Agent's handle is given.
    const handle = await storage.create(fork.header, { inheritedEventCount: fork.inheritedEventCount })
    await handle.append(fork.snapshotEvents())
    await handle.close()
  } else {
    await sessions.flush(fork)
  }
  return null
}
