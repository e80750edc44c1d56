import type { Catalog } from '../../catalog/catalog.ts'
import { listFrom } from '../../catalog/declarations.ts'
import { isRead } from '../../openapi/api.ts'
import type { Relayed, Source } from '../../pipeline/source.ts'
import type { Settings } from '../../settings/settings.ts'
import type { Redaction } from './answers.ts'

interface Current {
  readonly settings: Settings
  readonly lastCatalog: Catalog | undefined
}

let answers: Promise<typeof import('./answers.ts')> | undefined

/** Each `import()` costs a tenth of a call, even once its module is loaded. */
const loadAnswers = () => (answers ??= import('./answers.ts'))

/** Every answer of the API comes back through its source, so nothing that is built from one ever has the fields. */
export function redacting(source: Source, current: Current): Source {
  function redactionOf({ caller, operation }: Relayed, method: string): Redaction | undefined {
    if (caller.principal?.kind === 'person') return undefined
    const entry = operation && current.lastCatalog?.entries.get(operation.key)
    if (entry) return entry.redacted().length > 0 ? { fields: entry.redacted(), reads: entry.reads } : undefined
    // No selector can be judged for a route that the catalogue lacks, so all of them hold.
    const configured = listFrom(current.settings.redact).flatMap(({ fields }) => listFrom(fields))
    const fields = [...configured, ...(operation?.redactedFields ?? [])]
    return fields.length > 0 ? { fields, reads: isRead(method) } : undefined
  }

  return {
    ...source,
    dispatch(request, call) {
      const redaction = redactionOf(call, request.method)
      if (!redaction) return source.dispatch(request, call)
      return loadAnswers().then(({ dispatchRedacted }) => dispatchRedacted(source, request, call, redaction))
    },
    relay(request, call) {
      const redaction = redactionOf(call, request.method)
      if (!redaction) return source.relay(request, call)
      return loadAnswers().then(({ relayRedacted }) => relayRedacted(source, request, call, redaction))
    },
  }
}
