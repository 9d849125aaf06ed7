// Starts a Session with a given id, as the SDK does for a prompt to an id that it does not find. See dshtest.Home.Inside.
export default async function (ctx, _, { ID, Cwd }) {
  const { session } = await ctx.agentLoop.create(ID, {}, { cwd: Cwd })
  session.append('turn/start', { turn: 1 })
  await ctx.get('sessions').flush(session)
  return null
}
