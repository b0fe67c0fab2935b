import assert from 'node:assert/strict';
import type { Event, Evidence, History } from '../evidence.ts';
import { everLinked, personAt } from '../timeline.ts';

/** With neither id, it means all payments. */
interface Scope {
  principal_id?: string | null;
  client_id?: string | null;
}

/** Goes by what operators did, not by the server's table of freezes. */
export function nothingSentWhileFrozen({ record, events, released }: History, evidence: Evidence) {
  for (const step of events.filter((event) => event === released || event.type === 'resent')) {
    const person = personAt(evidence, record.principalId, step);
    for (const { event, scope } of freezesBefore(step, evidence)) {
      const covers =
        (!scope.principal_id || person.includes(scope.principal_id)) &&
        (!scope.client_id || scope.client_id === record.clientId);
      assert.ok(
        !covers || isLifted(event, scope, step, evidence),
        `a record was ${step.type} under a freeze`,
      );
    }
  }
}

function freezesBefore(step: Event, { events }: Evidence) {
  return events
    .filter(({ type, committed }) => type === 'operator_action' && committed < step.committed)
    .map((event) => ({ event, scope: event.data.action as Scope & { type: string } }))
    .filter(({ scope }) => scope.type.startsWith('freeze_'));
}

function isLifted(freeze: Event, scope: Scope, step: Event, evidence: Evidence): boolean {
  return evidence.events.some((event) => {
    // An unfreeze that overlaps a second freeze of the same thing may rightly lift both.
    if (event.type !== 'unfrozen' || event.committed < freeze.id || event.committed > step.committed)
      return false;
    const lifted = event.data as Scope;
    const ids = [lifted.principal_id ?? null, scope.principal_id ?? null];
    // Unfreezing one side of a link, even of an offer, unfreezes the other.
    const isSamePerson = ids[0] === ids[1] || everLinked(evidence, ids, 'offered', event);
    return isSamePerson && (lifted.client_id ?? null) === (scope.client_id ?? null);
  });
}
