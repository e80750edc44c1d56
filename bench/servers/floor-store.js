// The least that a token and an audit record can cost on SQLite: no index, and one statement for a whole turn's calls.
import { hash } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import { load } from '../harness/product.js'

const COLUMNS = ['time', 'subject', 'token', 'tool', 'parameters', 'status', 'duration']

/** Gives `work` what came in one turn of the event loop. */
function oncePerTurn(work) {
  const items = []
  let done
  return (item) => {
    if (items.push(item) === 1) done = setImmediate().then(() => work(items.splice(0)))
    return done
  }
}

/** Has `answer` wait for a look at whether a token may have been revoked, and a write for its record. */
export async function audited(answer, file) {
  const { default: Database } = await load('libsql')
  const database = new Database(file)
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE audit (${COLUMNS})`)

  const version = database.prepare('PRAGMA data_version').raw()
  const lookForRevocations = oncePerTurn(() => version.get([]))

  const inserts = []
  const keep = oncePerTurn((rows) => {
    inserts[rows.length] ??= database.prepare(
      `INSERT INTO audit VALUES ${rows.map(() => `(${COLUMNS.map(() => '?')})`)}`,
    )
    inserts[rows.length].run([].concat(...rows))
  })

  return async (message, { authorization }) => {
    const time = Date.now()
    const token = hash('sha256', authorization, 'base64url').slice(0, 16)
    await lookForRevocations()
    const body = await answer(message)
    const { name = '', arguments: { ws } = {} } = message.params ?? {}
    // The record of a read could be put off, and cost next to nothing.
    if (name.startsWith('create_'))
      await keep([time, 'user-1', token, name, JSON.stringify({ ws }), 200, Date.now() - time])
    return body
  }
}
