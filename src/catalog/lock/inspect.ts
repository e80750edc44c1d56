import { SurfaceError } from '../../base/errors.ts'
import { type Catalog, refuseFaults } from '../catalog.ts'
import { absence, absentAmong } from '../join.ts'
import { writeLock } from './lock.ts'
import { review } from './review.ts'

/** What `onesurface check` reads from a surface. */
export interface Inspection {
  /** The text of the lock file: each tool's name, schema and access, in a stable order. */
  readonly lock: string
  /** What makes poor tools of the routes. */
  readonly advice: readonly string[]
}

export function inspect(catalog: Catalog): Inspection {
  const absent = absentAmong(catalog.apis)
  if (absent.length > 0) throw new SurfaceError('UNAVAILABLE', absent.map(absence).join(' '))
  refuseFaults(catalog)
  return { lock: writeLock(catalog), advice: review(catalog) }
}
