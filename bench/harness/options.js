import { parseArgs } from 'node:util'

const SUITES = [
  'gateway',
  'adapters',
  'list',
  'start',
  'guard',
  'scale',
  'apis',
  'search',
  'tasks',
  'interfaces',
  'features',
  'postgres',
  'd1',
  'check',
  'console',
]

const USAGE = `Usage: npm run bench -- [options] [suite...]

Suites: ${SUITES.join(', ')}

  --quick      short warming and few slices, to try a change
  --row TEXT   only the rows whose name holds TEXT; repeats
  --callers N  connections that call at once (default: 16)
  --profile    write a CPU profile of Onesurface for each row to bench/profiles/`

const FLAGS = {
  quick: { type: 'boolean' },
  row: { type: 'string', multiple: true, default: [] },
  callers: { type: 'string', default: '16' },
  profile: { type: 'boolean' },
  help: { type: 'boolean' },
}

function readOptions() {
  try {
    const { values, positionals } = parseArgs({ options: FLAGS, allowPositionals: true })
    const unknown = positionals.find((name) => !SUITES.includes(name))
    if (unknown) throw new Error(`There is no suite named ${unknown}.`)
    if (!/^[1-9]\d*$/.test(values.callers)) throw new Error('--callers takes a whole number.')
    if (!values.help) return { ...values, suites: positionals.length > 0 ? positionals : SUITES }
    console.log(USAGE)
    process.exit(0)
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`)
    process.exit(2)
  }
}

export const options = readOptions()

export const CONNECTIONS = Number(options.callers)
export const SLICE_MS = 250

/** A server is warmed before each of its rows, since other work sends it through code that is not yet compiled. */
export const effort = options.quick ? { warmMs: 1000, slices: 3, starts: 2 } : { warmMs: 6000, slices: 8, starts: 7 }

/** Whether a row's name holds every text given with `--row`. */
export const isWanted = (name) => options.row.every((text) => name.toLowerCase().includes(text.toLowerCase()))
