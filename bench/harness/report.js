import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { cpus, loadavg, release, totalmem, type } from 'node:os'
import { CONNECTIONS, effort, options, SLICE_MS } from './options.js'
import { manifest } from './product.js'

const PACKAGES = [
  '@ivotoby/openapi-mcp-server',
  '@modelcontextprotocol/server',
  '@octokit/openapi',
  'elysia',
  'hono',
  'fastify',
  'express',
  '@nestjs/core',
]
const COLUMNS = ['Work', 'Onesurface', 'Against', 'Ratio', 'Spread', 'Target', 'Verdict']

const amount = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 })
const measured = ({ value, unit }) => `${amount(value)} ${unit}`
const line = (cells) => `| ${cells.map((cell) => cell ?? '').join(' | ')} |`

function cellsOf({ name, ours, theirs, ratio, spread, target, isMet }) {
  return [
    name,
    measured(ours),
    theirs && `${measured(theirs)} (${theirs.name})`,
    ratio?.toFixed(2),
    spread?.map((end) => (theirs ? end.toFixed(2) : amount(end))).join(' to '),
    target,
    target && (isMet ? 'met' : '**missed**'),
  ]
}

export const table = (rows) => [COLUMNS, COLUMNS.map(() => '---'), ...rows.map(cellsOf)].map(line).join('\n')

function versionOf(name) {
  const files = ['..', '../..'].map((folder) => new URL(`${folder}/node_modules/${name}/package.json`, import.meta.url))
  return JSON.parse(readFileSync(files.find(existsSync), 'utf8')).version
}

export function conditions() {
  const bun = execFileSync('bun', ['--version'], { encoding: 'utf8' }).trim()
  return [
    `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${release()}; load average ${loadavg()[0].toFixed(1)} at the start.`,
    `Onesurface ${manifest.version}, Node ${process.versions.node}, Bun ${bun}, ${PACKAGES.map((name) => `${name} ${versionOf(name)}`).join(', ')}.`,
    `${CONNECTIONS} callers, ${effort.warmMs / 1000} s of warming, ${effort.slices} slices of ${SLICE_MS} ms, ${effort.starts} starts. µs are server CPU per call.`,
    options.quick && '**A quick run: the servers are not fully warm.**',
    options.profile && '**The profiler slows Onesurface in this run.**',
  ]
    .filter(Boolean)
    .join('\n')
}
