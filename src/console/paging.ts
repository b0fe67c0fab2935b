import { z } from 'zod';

export const pageNumber = z.coerce.number().int().min(1).catch(1);

export interface Paging {
  offset: number;
  /** For the template, if there is more than one page. */
  links: object | false;
}

/** A page past the end shows the last. */
export function pagingOf(
  count: number,
  size: number,
  wanted: number,
  pathOf: (page: number) => string,
): Paging {
  const pages = Math.max(Math.ceil(count / size), 1);
  const page = Math.min(wanted, pages);
  const [previous, next] = [page > 1 && pathOf(page - 1), page < pages && pathOf(page + 1)];
  return { offset: (page - 1) * size, links: pages > 1 && { page, pages, previous, next } };
}
