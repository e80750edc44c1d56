// The load loop, and the comparison of servers by their CPU per call.
import { setTimeout as sleep } from 'node:timers/promises'
import { row, sum } from './figures.js'
import { CONNECTIONS, effort, isWanted, options, SLICE_MS } from './options.js'
import { profileFile, summarise } from './profile.js'
import { scoped } from './scope.js'

/** Longer than any server holds work back, as ours does with the audit records of reads. */
const SETTLE_MS = 150

let sequence = 0

/** Keeps every connection busy for one slice, and counts the calls. A wrong reply throws. */
async function slice(server, workload) {
  const until = performance.now() + SLICE_MS
  let calls = 0
  async function caller() {
    for (; performance.now() < until; calls++) await workload.run(server.client, ++sequence)
  }
  await server.child.whileAlive(Promise.all(Array.from({ length: CONNECTIONS }, caller)))
  server.calls += calls
  return calls
}

/** Warming takes turns too, because a server that has stood idle for long is slower. */
async function warm(servers, workload) {
  for (let spent = 0; spent < effort.warmMs; spent += SLICE_MS)
    for (const server of servers) await slice(server, workload)
}

/** A slice is charged all that its server spends until its next one, so that work put off still counts. */
async function measure(servers, workload) {
  const logs = servers.map((server) => ({ server, readings: [], calls: [] }))
  const read = async ({ server, readings }) => readings.push(await server.child.ask('cpuMicroseconds'))
  for (let round = 0; round < effort.slices; round++)
    for (const log of logs) {
      await read(log)
      log.calls.push(await slice(log.server, workload))
    }
  await sleep(SETTLE_MS)
  await Promise.all(logs.map(read))
  return logs.map(({ server, readings, calls }) => ({
    name: server.name,
    unit: 'µs',
    value: (readings.at(-1) - readings[0]) / sum(calls),
    samples: calls.map((count, at) => (readings[at + 1] - readings[at]) / count),
  }))
}

const rowName = (contender, workload) => `${contender.name}, ${workload.name}`

async function rowsFor(workload, ours, peers) {
  await warm([...ours, ...peers], workload)
  const profiled = ours.map((server) => [server.child, profileFile(rowName(server, workload))]).filter(([, to]) => to)
  for (const [child] of profiled) await child.ask('startProfile')
  const figures = await measure([...ours, ...peers], workload)
  for (const [child, file] of profiled) await child.ask('saveProfile', file).then(() => summarise(file))
  const others = figures.slice(ours.length).sort((a, b) => a.value - b.value)
  return ours.flatMap(({ target, targets }, at) => {
    const name = rowName(ours[at], workload)
    if (others.length === 0) return row(name, figures[at])
    return Object.entries(targets?.(workload) ?? { [others[0].name]: target }).map(([peer, target]) =>
      row(name, figures[at], { theirs: others.find((other) => other.name === peer), target }),
    )
  })
}

/**
 * A row for each of `ours` on each workload, against the fastest of the `peers`, or each that `targets(workload)` names.
 * A contender is `{ name, target, start }`. `start` gives `{ child, client }`, and perhaps `confirm(calls)`, which
 * throws unless the server did what the row claims.
 */
export function compareCalls({ workloads, ours, peers = [] }) {
  const wanted = ours.filter((one) => workloads.some((workload) => isWanted(rowName(one, workload))))
  if (wanted.length === 0) return []
  return scoped(async () => {
    const servers = []
    // The profiler slows only our side, so a ratio would mislead.
    for (const one of options.profile ? wanted : [...wanted, ...peers])
      servers.push({ ...one, ...(await one.start()), calls: 0 })
    const [mine, theirs] = [servers.slice(0, wanted.length), servers.slice(wanted.length)]
    const rows = []
    for (const workload of workloads)
      if (mine.some((one) => isWanted(rowName(one, workload)))) rows.push(...(await rowsFor(workload, mine, theirs)))
    for (const server of servers) await server.confirm?.(server.calls)
    return rows
  })
}
