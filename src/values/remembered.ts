import { LRUCache } from 'lru-cache';

const TEXTS_REMEMBERED = 2000;

/** For a pure function of a short text, which every step of a request asks again. */
export function remembered<Result extends object | string>(
  work: (text: string) => Result,
): (text: string) => Result {
  const results = new LRUCache<string, Result>({ max: TEXTS_REMEMBERED, memoMethod: (text) => work(text) });
  return (text) => results.memo(text);
}
