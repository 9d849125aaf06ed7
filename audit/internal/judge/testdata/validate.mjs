// validate.mjs ROOT CASES reads a JSON list of rows, and prints for each whether the plugin that is
// installed under ROOT takes its config: "yes", "no", or "unknown" if the plugin cannot be loaded.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'

const [root, cases] = process.argv.slice(2)
const { resolve } = createRequire(`${root}/index.js`)
const answers = []
for (const { name, config } of JSON.parse(readFileSync(cases, 'utf8'))) {
  try {
    const module = await import(pathToFileURL(resolve(name)))
    answers.push((module.default ?? module).Config?.['~standard'].validate(config).issues ? 'no' : 'yes')
  } catch {
    answers.push('unknown')
  }
}
console.log(`answers: ${answers.join(' ')}`)
