import { setImmediate as nextTurn } from 'node:timers/promises';

/** Asks for each page before it hands on the one before, so that the database and this process work at once. */
export async function* readAhead<Page>(pages: AsyncIterator<Page>): AsyncGenerator<Page> {
  let next = pages.next();
  for (let page = await next; !page.done; page = await next) {
    next = pages.next();
    // A failure is thrown when its page's turn comes.
    next.catch(() => {});
    // The driver sends at the end of a turn, and the reader may keep this one for long.
    await nextTurn();
    yield page.value;
  }
}
