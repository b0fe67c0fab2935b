import type { Scope } from '../../books/exceptions/list.ts';
import type { Action } from '../../operations/actions.ts';
import { EXCEPTIONS_PATH, withQuery } from '../paths.ts';

export function exceptionsPath({ accountId, kind, isExplained }: Scope, page = 1): string {
  return withQuery(EXCEPTIONS_PATH, {
    account: accountId,
    kind,
    show: isExplained ? 'explained' : undefined,
    page: page > 1 ? String(page) : undefined,
  });
}

/** An operator who works through the list stays on it. */
export function exceptionsPathAfter(action: Action): string | undefined {
  if (action.type === 'explain') return exceptionsPath({ accountId: action.account_id, kind: action.kind });
  if (action.type === 'match_entry' || action.type === 'add_rule' || action.type === 'remove_rule')
    return exceptionsPath({ accountId: action.account_id });
  return undefined;
}
