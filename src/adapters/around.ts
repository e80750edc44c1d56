// biome-ignore lint/suspicious/noExplicitAny: each of a framework's methods has many overloads
export type Method = (...args: any[]) => unknown

/** Wraps a method of one app, if that has it. */
export function around(app: object, name: string, wrapper: (original: Method) => Method): void {
  const original: Method | undefined = Reflect.get(app, name)
  if (original) Reflect.set(app, name, wrapper(original.bind(app)))
}
