import type { SummaryAnswer } from '../../management/answers.ts'
import { withQuery } from '../api.ts'
import { counted, number, shortMoment } from '../format.ts'
import { useLoad } from '../load.ts'
import { linkWith, type Selection, select } from '../route.ts'
import { Legend } from '../ui/labels.tsx'
import { Await, Empty } from '../ui/states.tsx'
import { spanOf } from './periods.ts'
import { scopeOf } from './query.ts'

const OUTCOMES = ['allowed', 'failed', 'refused'] as const

type Bucket = SummaryAnswer['buckets'][number]

const countOf = ({ calls, failed, refused }: Bucket, outcome: (typeof OUTCOMES)[number]) =>
  ({ allowed: calls - failed - refused, failed, refused })[outcome]

const readingOf = (buckets: readonly Bucket[]) =>
  OUTCOMES.map((outcome) => `${number(buckets.reduce((sum, each) => sum + countOf(each, outcome), 0))} ${outcome}`)

/** Calls over time, and the tools that fail most. */
export function Overview({ selection }: { selection: Selection }) {
  const { label, query } = spanOf(selection.since)
  const loaded = useLoad<SummaryAnswer>(withQuery('audit/summary', { ...scopeOf(selection), ...query }), {
    typed: true,
  })
  return (
    <div class="overview" aria-busy={loaded.busy}>
      <section class="card" aria-label="Calls over time">
        <header class="card-head">
          <h2>
            Calls <span class="hint">{label}</span>
          </h2>
          {loaded.data && <Legend parts={OUTCOMES} labels={readingOf(loaded.data.buckets)} />}
        </header>
        <Await loaded={loaded} what="the chart">
          {(summary) => <Bars summary={summary} from={selection.from} />}
        </Await>
      </section>
      <section class="card" aria-label="Tools that fail most">
        <header class="card-head">
          <h2>
            Tools that fail most <span class="hint">{label}</span>
          </h2>
        </header>
        {loaded.data && <Failing tools={loaded.data.failingTools} />}
      </section>
    </div>
  )
}

/** Each bar is also the filter for its span of time. */
function Bars({ summary: { buckets, since, until }, from }: { summary: SummaryAnswer; from: string | undefined }) {
  const most = Math.max(...buckets.map(({ calls }) => calls))
  if (most === 0) return <Empty title="No calls in this time" />
  return (
    <div class="timeline">
      <span class="hint">{number(most)}</span>
      <ol>
        {buckets.map((bucket, at) => {
          const { time, calls } = bucket
          const reading = `From ${shortMoment(time)}: ${readingOf([bucket]).join(', ')}`
          const span = time === from ? { from: '', to: '' } : { from: time, to: buckets[at + 1]?.time ?? until }
          return (
            <li key={time}>
              {calls > 0 && (
                <button
                  type="button"
                  title={reading}
                  aria-label={reading}
                  aria-pressed={time === from}
                  onClick={() => select(span)}
                >
                  {OUTCOMES.filter((outcome) => countOf(bucket, outcome) > 0).map((outcome) => (
                    <i
                      key={outcome}
                      class={outcome}
                      style={{ height: `${(100 * countOf(bucket, outcome)) / most}%` }}
                    />
                  ))}
                </button>
              )}
            </li>
          )
        })}
      </ol>
      <p class="hint axis">
        <time dateTime={since}>{shortMoment(since)}</time>
        <span>now</span>
      </p>
    </div>
  )
}

function Failing({ tools }: { tools: SummaryAnswer['failingTools'] }) {
  const [worst] = tools
  if (!worst) return <Empty title="No tool has failed" />
  return (
    <ol class="failing">
      {tools.map(({ tool, failed }) => (
        <li key={tool}>
          <a href={linkWith({ tool, decision: 'failed' })} aria-label={`${tool}: ${counted(failed, 'failed call')}`}>
            <code class="clip">{tool}</code>
            <span class="counts">{number(failed)}</span>
            <span class="track">
              <i class="failed" style={{ width: `${(100 * failed) / worst.failed}%` }} />
            </span>
          </a>
        </li>
      ))}
    </ol>
  )
}
