export function apply(ctx) {
  const commands = ctx.get('commands')
  commands?.list()
}
