import type { Core } from '../../authorizations/core.ts';
import { changesWarning } from '../../operations/payees/plans.ts';
import { NAME_BADGES, nameCheckView } from '../../pages/name-check-view.ts';
import { displayTime } from '../../values/time-zone.ts';
import { displayAddress } from '../../payees/address.ts';
import { kindOf, summaryOf, type PayeeChange } from '../../payees/changes.ts';
import { readDraft } from '../../payees/drafts.ts';
import { mixesLookAlikeScripts } from '../../payees/look-alike.ts';
import type { NameStatus } from '../../payees/name-checks.ts';
import { namesakesOf } from '../../payees/namesakes.ts';
import { displayAccount, type Payee } from '../../payees/payee.ts';
import { cellsOf } from '../../payees/rows.ts';
import { searchPayees } from '../../payees/search.ts';
import { outdatedAmong, versionsOf } from '../../payees/versions.ts';
import { nameStatusesOf } from '../../providers/name-checker.ts';
import { groupBy } from '../../values/groups.ts';
import { Refusal } from '../../values/refusal.ts';
import { actorInWords } from '../messages/events.ts';
import { loadNames } from '../names.ts';
import { pagingOf } from '../paging.ts';
import { draftPath, payeePath, PAYEES_PATH, paymentsToPath, withQuery } from '../paths.ts';
import type { WhyNot } from '../standing.ts';
import { proposalViews } from '../views/proposals.ts';
import { MAX_FILE_BYTES, fileTooLarge } from './read-csv.ts';

const PAYEES_A_PAGE = 50;
const CHANGES_A_PAGE = 200;

/** In the order in which a preview shows them. */
const BADGES = {
  moved: { label: 'Account changed', tone: 'danger' },
  namesake: { label: 'Second account for this name', tone: 'danger' },
  lookAlike: { label: 'Name mixes alphabets', tone: 'danger' },
  edited: { label: 'Details changed', tone: 'warning' },
  added: { label: 'Added', tone: 'success' },
  removed: { label: 'Removed', tone: '' },
};

export async function directoryView(
  core: Core,
  whyNot: WhyNot,
  query: string,
  cursor: string | undefined,
): Promise<object> {
  const { db, policy } = core;
  const { items, nextCursor } = await searchPayees(db, policy.payees, {
    query,
    cursor,
    limit: PAYEES_A_PAGE,
  });
  return {
    query,
    payees: items.map(({ id, payee }) => ({
      id,
      href: payeePath(id),
      name: payee.name,
      account: displayAccount(payee),
      isFixed: policy.payees.has(id),
    })),
    next: nextCursor && withQuery(PAYEES_PATH, { q: query, after: nextCursor }),
    proposals: await proposalViews(core, whyNot, (action) => action.type === 'change_payees'),
    upload: { maxBytes: MAX_FILE_BYTES, tooLarge: fileTooLarge().message },
    whyNot: whyNot(),
  };
}

export async function entryView(core: Core, whyNot: WhyNot, id: string): Promise<object> {
  const [fixed, versions] = [core.policy.payees.get(id), await versionsOf(core.db, id)];
  const payee = fixed ?? versions.find((version) => version.payee)?.payee;
  if (!payee) throw new Refusal('not_found', 'There is no such payee.', 'Search the directory for it.');
  const names = await loadNames(
    core,
    versions.flatMap(({ signedBy }) => signedBy),
  );
  return {
    id,
    name: payee.name,
    facts: factsOf(payee, null),
    nameCheck: nameCheckView((await nameStatusesOf(core, [payee]))(payee), payee.name),
    isFixed: Boolean(fixed),
    isRemoved: !fixed && !versions[0]?.payee,
    version: versions[0]?.id,
    cells: cellsOf(id, payee),
    paymentsHref: paymentsToPath(payee),
    versions: versions.map(({ payee: after, at, signedBy }, place) => {
      const previous = versions[place + 1];
      const before = previous?.payee ?? versions[place + 2]?.payee ?? null;
      const change = { id, version: previous?.id ?? 0, isListed: Boolean(previous?.payee), before, after };
      return {
        badge: BADGES[kindOf(change)],
        facts: after ? factsOf(after, before) : [],
        at: displayTime(at),
        signers: signedBy.map((actor) => actorInWords(actor, names)),
      };
    }),
    whyNot: whyNot(),
  };
}

export async function draftView(core: Core, whyNot: WhyNot, digest: string, page: number): Promise<object> {
  const { db, policy } = core;
  const changes = await readDraft(db, digest);
  const [outdated] = await outdatedAmong(db, policy.payees, changes);
  const namesakes = outdated ? new Map<string, Payee>() : await namesakesOf(db, policy.payees, changes);
  const byBadge = groupBy(changes, (change) => badgeOf(change, namesakes));
  const payees = changes.flatMap(({ after }) => after ?? []);
  const statusOf = await nameStatusesOf(core, payees);
  const ordered = Object.values(BADGES)
    .flatMap((badge) =>
      (byBadge.get(badge) ?? []).map((change) => ({ change, rank: rankOf(badge, statusOf(change.after)) })),
    )
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ change }) => change);
  const { offset, links } = pagingOf(changes.length, CHANGES_A_PAGE, page, (other) =>
    withQuery(draftPath(digest), { page: String(other) }),
  );

  return {
    digest,
    inWords: summaryOf(changes),
    outdated: outdated && { id: outdated.id, href: payeePath(outdated.id) },
    warning: !outdated && (await changesWarning(core, changes, namesakes)),
    nameCounts: changes.length > 1 && nameCountsOf(payees.map(statusOf)),
    changes: ordered.slice(offset, offset + CHANGES_A_PAGE).map((change) => {
      const namesake = namesakes.get(change.id);
      return {
        id: change.id,
        href: change.version > 0 && payeePath(change.id),
        badge: badgeOf(change, namesakes),
        facts: change.after ? factsOf(change.after, change.before) : [],
        nameCheck: change.after && nameCheckView(statusOf(change.after), change.after.name),
        otherAccount: namesake && displayAccount(namesake),
      };
    }),
    paging: links,
    proposals: await proposalViews(core, whyNot, (action) => 'digest' in action && action.digest === digest),
    whyNot: whyNot(),
  };
}

/** Close matches are common, and must not push a changed account off the first page. */
function rankOf({ tone }: { tone: string }, status: NameStatus | undefined): number {
  return [status?.result === 'no_match', tone === 'danger', status?.result === 'close_match', true].indexOf(
    true,
  );
}

function nameCountsOf(statuses: (NameStatus | undefined)[]): object[] {
  const byResult = groupBy(statuses, (status): string | undefined => status?.result);
  return Object.entries(NAME_BADGES).flatMap(([result, badge]) => {
    const count = byResult.get(result)?.length;
    return count ? { ...badge, count: count.toLocaleString('en') } : [];
  });
}

function badgeOf(change: PayeeChange, namesakes: ReadonlyMap<string, Payee>): (typeof BADGES)['added'] {
  const kind = kindOf(change);
  if (kind === 'moved') return BADGES.moved;
  if (namesakes.has(change.id)) return BADGES.namesake;
  return change.after && mixesLookAlikeScripts(change.after.name) ? BADGES.lookAlike : BADGES[kind];
}

const FACTS: [label: string, valueOf: (payee: Payee) => string | undefined, isCode: boolean][] = [
  ['Name', ({ name }) => name, false],
  ['Account', displayAccount, true],
  ['BIC', ({ bic }) => bic, true],
  ['Address', ({ address }) => address && displayAddress(address), false],
];

/** Each with what it was before, where that differs. */
function factsOf(payee: Payee, before: Payee | null): object[] {
  return FACTS.flatMap(([label, valueOf, isCode]) => {
    const [value, was] = [valueOf(payee), valueOf(before ?? payee)];
    if (!value && !was) return [];
    return { label, isCode, value: value ?? 'None', was: was !== value && (was ?? 'None') };
  });
}
