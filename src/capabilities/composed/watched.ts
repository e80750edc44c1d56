/** A promise that knows whether anything awaits it. Unawaited, its failure does not end the process. */
export class Watched extends Promise<unknown> {
  static override readonly [Symbol.species] = Promise
  isAwaited = false

  static following(work: Promise<unknown>): Watched {
    const watched = new Watched((resolve) => resolve(work))
    watched.catch(() => {})
    watched.isAwaited = false
    return watched
  }

  // biome-ignore lint/suspicious/noThenProperty: `await`, `catch` and `Promise.all` all come through here.
  override then<A, B>(
    onFulfilled?: ((value: unknown) => A | PromiseLike<A>) | null,
    onRejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isAwaited = true
    return super.then(onFulfilled, onRejected)
  }
}
