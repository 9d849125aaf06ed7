// Opens stored Sessions by their ids. For each it gives the types of its events, or else "refused: " and why.
export default async function (ctx, _, ids) {
  const storage = ctx.sessionPersistence, answers = {}
  for (const id of ids) {
    const reading = storage.open ? storage.open(id, 'read').then(handle => handle.read()) : storage.readFrom(id, 0)
    answers[id] = await reading.then(({ events }) => events.map(event => event.type).join(' '), error => 'refused: ' + error.message)
  }
  return answers
}
