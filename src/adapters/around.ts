// biome-ignore lint/suspicious/noExplicitAny: each of a framework's methods has many overloads
export type Method = (...args: any[]) => unknown

/** Wraps a method of one app. Throws if it has none, since what that method does would then go unwatched. */
export function around(app: object, name: string, wrapper: (original: Method) => Method): void {
  Reflect.set(app, name, wrapper(Reflect.get(app, name).bind(app)))
}
