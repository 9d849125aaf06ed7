#!/usr/bin/env node
// Runs the binary that this package carries for the present platform.
const { spawn } = require('node:child_process')
const { join } = require('node:path')

const platform = `${process.platform}-${process.arch}`
const binary = join(__dirname, platform, process.platform === 'win32' ? 'dshlock.exe' : 'dshlock')
const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' })

// A terminal sends Ctrl-C to the child too, which must get to stop cleanly.
process.on('SIGINT', () => {})
process.on('SIGTERM', () => child.kill('SIGTERM'))
child.on('error', error => {
  console.error(`dshlock: cannot run the binary for ${platform}: ${error.message}`)
  process.exit(2)
})
child.on('exit', code => process.exit(code ?? 130))
