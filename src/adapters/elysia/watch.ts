import { type AnyElysia, Elysia, type InternalRoute } from 'elysia'
import { SurfaceError } from '../../base/errors.ts'
import { isObject } from '../../base/json.ts'
import { around, type Method } from '../around.ts'
import { type Carrier, carry, checksOf, collecting, declares, layersIn, layersOf, lift } from './layers.ts'

// Elysia merges the `detail` of a route, its macros, its groups and its instance by writing one into another, which
// leaves no trace of what was there. So a watched instance takes each declaration out as it is made (see layers.ts).

/** What Elysia keeps to itself. */
interface Internals {
  readonly extender: { readonly macro: object }
  readonly validator: Scopes
  readonly standaloneValidator: Scopes
}

type Scopes = Readonly<Record<'local' | 'scoped' | 'global', unknown>>

export interface Watch {
  /** What holds for each route that is added from now on. */
  readonly above: Carrier
  onRoute?: (route: InternalRoute) => void
}

const VERBS = ['get', 'post', 'put', 'patch', 'delete', 'options', 'all', 'head', 'connect']
const watches = new WeakMap<AnyElysia, Watch>()

/** Watches `app`, its groups, and every instance that goes on to use it. */
export function watch(app: AnyElysia): Watch {
  const known = watches.get(app)
  if (known) return known
  // An earlier `guard` has merged its detail into the instance's.
  const level = (app as unknown as Internals).validator.local ? 'unwatched' : 'shared'
  const { detail, ...above } = app.config.detail ? lift(level, { detail: app.config.detail }) : {}
  Object.assign(app.config, { detail })
  const state: Watch = { above }
  watches.set(app, state)
  watchRoutes(app, state)
  watchMacros(app)
  watchGroups(app, state)
  watchMounts(app)
  spreadToParent(app)
  return state
}

function watchRoutes(app: AnyElysia, state: Watch): void {
  for (const verb of VERBS)
    around(app, verb, (add) => (path, handler, options) => add(path, handler, lift('route', options)))
  around(app, 'route', (add) => (method, path, handler, options) => add(method, path, handler, lift('route', options)))
  const seen = new WeakSet(app.routes)
  around(app, 'add', (add) => (method, path, handler, given, more) => {
    // What is still in the detail comes from an instance that nobody watched.
    const options = lift('unwatched', given)
    add(method, path, handler, options, more)
    // A route that is defined again keeps its place.
    const route = app.routes.findLast((each) => !seen.has(each)) as InternalRoute
    seen.add(route)
    carry(route.hooks, state.above, options)
    state.onRoute?.(route)
  })
}

function watchMacros(app: AnyElysia): void {
  around(app, 'applyMacro', (apply) => (options, nested, progress) => {
    if (nested) carry(options, options, lift('shared', nested))
    return nested ? apply(options, nested, progress) : collecting(options, () => apply(options))
  })
  around(app, '_use', (use) => (plugin) => {
    if (plugin instanceof Elysia && Object.keys((plugin as unknown as Internals).extender.macro).length > 0)
      for (const { hooks } of plugin.routes)
        if (!watches.has(plugin) && (hooks.beforeHandle?.length || hooks.transform?.length))
          carry(hooks, hooks, layersOf({ level: 'unwatched', hidesMacros: true }))
    return use(plugin)
  })
}

/** A plugin function's result takes the place of `app` in the chain, so a new instance would be served unguarded. */
export function refuseReplacement(app: AnyElysia): void {
  around(app, 'use', (use) => (plugin) => {
    const result = use(plugin)
    if (result === app || !(result instanceof Elysia)) return result
    throw new SurfaceError(
      'UNGUARDED_ROUTE',
      `The plugin function ${plugin.name} returns a new Elysia, which would be served in place of the guarded one. Call it, as in .use(${plugin.name || 'plugin'}()), or use elysia(surface) on the instance that it makes.`,
    )
  })
}

function watchGroups(app: AnyElysia, state: Watch): void {
  const watching = (run: Method) => (inner: AnyElysia) => {
    watch(inner)
    return run(inner)
  }
  around(app, 'group', (group) => (prefix, options, run) => {
    return run ? group(prefix, lift('shared', options), watching(run)) : group(prefix, watching(options))
  })
  around(app, 'guard', (guard) => (given, run) => {
    if (typeof given === 'function') return guard({}, watching(given))
    const options = lift('shared', given)
    if (run) return guard(options, watching(run))
    const before = new Set(checksOf(app.event))
    guard(options)
    // A scoped or global guard hands on its hooks alone, so they carry its options for `accessFrom`.
    for (const hook of checksOf(app.event))
      if (!before.has(hook)) Object.assign(hook, layersOf({ level: 'shared', options: given }))
    if (given.as && given.as !== 'local') refuseExport(options)
    carry(state.above, state.above, options)
    return app
  })
  around(app, '_use', (use) => (plugin) => {
    if (plugin instanceof Elysia && !watches.has(plugin) && exportsGuard(plugin as unknown as Internals))
      refuseExport(lift('unwatched', { detail: plugin.config.detail }))
    return use(plugin)
  })
  const { length: own } = layersIn(state.above)
  around(app, 'as', (as) => (scope) => {
    refuseExport(layersOf(...layersIn(state.above).slice(own)))
    return as(scope)
  })
}

const exportsGuard = ({ validator, standaloneValidator }: Internals) =>
  [validator, standaloneValidator].some((scopes) => scopes.scoped || scopes.global)

function refuseExport(guard: Carrier): void {
  const rule = layersIn(guard).find(({ extensions }) => isObject(extensions?.['x-access']))?.extensions?.['x-access']
  if (rule)
    throw new SurfaceError(
      'UNGUARDED_ROUTE',
      `Elysia hands a scoped or global guard's hooks to the parent, but not its x-access ${JSON.stringify(rule)}. Put that guard on the instance that has the routes, or use the access option.`,
    )
}

function watchMounts(app: AnyElysia): void {
  around(app, 'mount', (mount) => (...given) => {
    // Without a path, Elysia would ignore the options.
    const [path, handler, options] = typeof given[0] === 'string' ? given : ['/', ...given]
    const lost = handler instanceof Elysia ? handler.routes.filter(declares) : []
    if (lost.length === 0) return mount(path, handler, options)
    const routes = lost.map((route) => `${route.method} ${route.path}`)
    throw new SurfaceError(
      'UNGUARDED_ROUTE',
      `The guard cannot see the x-access of ${routes.join(', ')} in the app mounted at ${path}. Add that app with .use, and begin it with .use(withPrincipal).`,
      { details: { routes } },
    )
  })
}

/** Macros spread to whatever uses a plugin, so the watch must too. Elysia sets `getParent` before it takes the routes. */
function spreadToParent(app: AnyElysia): void {
  let getParent: () => AnyElysia | null = Reflect.get(app, 'getParent')
  Object.defineProperty(app, 'getParent', {
    get: () => getParent,
    set(given: () => AnyElysia) {
      getParent = given
      watch(given())
    },
  })
}
