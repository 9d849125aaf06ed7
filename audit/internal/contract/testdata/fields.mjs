// Prints, as JSON, what TypeScript's checker says may stand at each place in the Harness's messages.
//
//   node fields.mjs TYPESCRIPT_FOLDER JOB.json
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const { API, SymbolFlags, TypeFlags } = await import(pathToFileURL(join(process.argv[2], 'dist/api/sync/api.js')))
const job = JSON.parse(readFileSync(process.argv[3], 'utf8'))
const api = new API({ cwd: process.cwd() })
const { checker } = api.createSnapshot({ openProjects: [job.Config] }).getProjects()[0]

const exportsOf = file => checker.getExportsOfModule(checker.getSymbolOfSourceFile(file))
const declared = symbol => checker.getDeclaredTypeOfSymbol(symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
const exported = (file, name) => declared(exportsOf(file).find(symbol => symbol.name === name))
const under = (type, key) => checker.getTypeOfSymbol(checker.getPropertyOfType(type, key))
const partsOf = type => type.isUnionType() ? type.getTypes() : [type]

function kindOf(type) {
  const flags = (type.isIntersectionType() ? type.getTypes() : [type]).reduce((all, part) => all | part.flags, 0)
  if (type.isErrorType()) return 'error'
  if (flags & (TypeFlags.Any | TypeFlags.Unknown)) return 'json'
  if (flags & TypeFlags.Never) return 'never'
  if (flags & (TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Null)) return 'nothing'
  if (flags & TypeFlags.StringLike) return 'string'
  if (flags & TypeFlags.NumberLike) return 'number'
  if (flags & TypeFlags.BooleanLike) return 'boolean'
  return checker.isArrayLikeType(type) ? 'array' : 'object'
}

const places = {}
function add(path, types, optional, depth = 0) {
  const parts = [...new Set(types.flatMap(partsOf))], of = kind => parts.filter(part => kindOf(part) === kind)
  const kinds = [...new Set(parts.map(kindOf))].filter(kind => kind !== 'never' && kind !== 'nothing')
  if (kinds.length === 0 || depth > job.Depth) return
  if (kinds.includes('json') || kinds.length === 5) return void (places[path] = 'json')
  places[path] = [...kinds, ...optional || of('nothing').length ? ['nothing'] : []].sort().join(' ')
  add(path + '[]', of('array').map(array => array.getNumberIndexType()), false, depth + 1)
  const objects = of('object').map(object => new Map(checker.getPropertiesOfType(object).map(symbol => [symbol.name, symbol])))
  for (const key of new Set(objects.flatMap(object => [...object.keys()]))) {
    const symbols = objects.map(object => object.get(key))
    add(`${path}.${key}`, checker.getTypeOfSymbol(symbols.filter(Boolean)), symbols.some(symbol => !symbol || symbol.flags & SymbolFlags.Optional), depth + 1)
  }
  add(path + '.*', of('object').map(object => object.getStringIndexType()).filter(Boolean), false, depth + 1)
}

const each = (type, visit) => checker.getPropertiesOfType(type).forEach(symbol => visit(symbol.name, checker.getTypeOfSymbol(symbol)))
add('header', [exported(job.Session, 'SessionHeader')])
each(exported(job.Session, 'SessionEventMap'), (name, type) => add(`Record ${name} Data`, [type]))
if (job.SDK) {
  const sdk = join(process.cwd(), job.SDK)
  each(exported(sdk, 'HarnessSdkNotificationMap'), (name, type) => add(`Method ${name} Params`, [type]))
  each(exported(sdk, 'HarnessSdkRequestMap'), (name, type) => {
    add(`Method ${name} Params`, [under(type, 'params')])
    add(`Method ${name} Result`, [under(type, 'result')])
  })
}
for (const { Name, Implementation, At, Args } of job.Endpoints ?? []) {
  const owner = exportsOf(join(process.cwd(), At.file)).map(declared).find(type => type.isClassOrInterface() && type.getSymbol().flags & SymbolFlags.Class && type.getProperty(Implementation))
  const [signature] = under(owner, Implementation).getCallSignatures()
  places[`Endpoint ${Name} Args`] = 'object'
  Args?.forEach((arg, i) => {
    // An object that the Host looks up is sent as its id.
    const type = checker.getTypeOfSymbol(signature.getParameters()[i])
    add(`Endpoint ${Name} Args.${arg.Name}`, [arg.Lookup ? under(type, 'id') : type], false, 1)
  })
  add(`Endpoint ${Name} Result`, [checker.getAwaitedType(signature.getReturnType())])
}
console.log(JSON.stringify(places))
api.close()
